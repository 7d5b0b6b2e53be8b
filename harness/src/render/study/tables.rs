//! A study's options and sites as tables for people.

use crate::output::{Cell, Table};
use crate::ranking::verdict::Verdict;
use crate::render::comparison::conclusion::{signed, span};
use crate::study::decision::Study;
use crate::study::losers::SiteOutcome;

impl Study {
    pub(super) fn table_of_options(&self) -> Table {
        let any = |has: fn(&crate::study::costs::Bill) -> bool| {
            self.options.iter().any(|own| has(&own.bill))
        };
        let a_year = format!("{} a year", self.currency().unwrap_or("cost"));
        Table::of(self.listed())
            .column("option", |(_, own)| &own.option.name)
            .column("mean wait", |(_, own)| Cell::duration(self.waits_s(own)[1]))
            .column("change", |(place, own)| {
                (place > 0).then(|| Cell::number(own.shown.change(), signed(own.shown.change())))
            })
            .column("95% interval", |(place, own)| own.interval().filter(|_| place > 0).map(span))
            .column_if(any(|bill| bill.extra_cores != 0.0), "more cores", |(_, own)| {
                Some(own.bill.extra_cores)
                    .filter(|&cores| cores != 0.0)
                    .map(|cores| Cell::fixed(cores, usize::from(cores.fract() != 0.0)))
            })
            .column_if(any(|bill| bill.yearly_cost.is_some()), &a_year, |(_, own)| {
                own.bill.yearly_cost.map(|cost| Cell::fixed(cost, 0))
            })
            .column_if(any(|bill| bill.yearly_kwh.is_some()), "kWh a year", |(_, own)| {
                own.bill.yearly_kwh.map(|kwh| Cell::fixed(kwh, 0))
            })
            .column("verdict", |(place, own)| match place {
                _ if place == self.choice => "the choice",
                _ if self.ties.contains(&place) => "as good as the choice",
                _ => self.verdict_in_words(own),
            })
            .finish()
    }

    /// Under the choice.
    pub(super) fn table_of_sites(&self) -> Table {
        let (sites, shares) =
            (SiteOutcome::all(self.chosen(), &self.yardstick), self.chosen().option.moves_jobs());
        Table::of(&sites)
            .column("site", |site| &site.name)
            .column("cores", |site| Cell::fixed(f64::from(site.cores) + site.extra_cores as f64, 0))
            .column("wait alone", |site| site.wait_alone_s.map(Cell::duration))
            .column("wait", |site| site.wait_s.map(Cell::duration))
            .column("use", |site| Cell::percent(site.utilization))
            .column_if(shares, "core-h lent", |site| Cell::fixed(site.lent_core_h, 0))
            .column_if(shares, "borrowed", |site| Cell::fixed(site.borrowed_core_h, 0))
            .column_if(shares, "lost to evictions", |site| Cell::fixed(site.lost_core_h, 0))
            .column("verdict", |site| match site.verdict {
                Verdict::Gains => "gains",
                Verdict::Loses => "loses",
                Verdict::NoJobs => "has no jobs of its own",
                Verdict::Same | Verdict::Mixed => "no clear change",
            })
            .finish()
    }
}
