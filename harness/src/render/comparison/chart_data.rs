//! What the page's script draws from, rounded so that the file stays small.

use gridweave_core::{Detail, Metrics};
use serde_json::{Value, json};

use crate::ranking::results::Results;
use crate::ranking::row::Row;
use crate::ranking::verdict::tally;
use crate::runs::grid::design::Place;
use crate::scenario::measure::Measure;

/// The lending matrix has at most this many rows, so that their names can be read.
const MOST_LENDERS: usize = 16;

pub(super) fn of(results: &Results) -> Value {
    let loads = results.standings().iter().enumerate().map(|(setting, standings)| {
        let rows = standings.rows().map(|row| {
            let run = results.run(Place { setting, seed: 0, entry: row.entry });
            let run = run.expect("an entry with a failed run has no row");
            let empty = Detail::default();
            self::row(
                standings.label(row),
                row,
                detail(&run.results.metrics, run.detail.as_deref().unwrap_or(&empty)),
            )
        });
        let sites = standings.rows().find(|row| !row.sites.is_empty());
        let sites = sites.into_iter().flat_map(|row| &row.sites);
        let sites = sites.map(|site| json!({"name": site.name, "cores": site.cores}));
        json!({"rows": rows.collect::<Value>(), "sites": sites.collect::<Value>()})
    });
    json!({"loads": loads.collect::<Value>()})
}

fn row(name: &str, row: &Row, detail: Value) -> Value {
    let sites = row.sites.iter().map(|site| {
        let waits = [site.wait_alone_s, site.wait_s].map(|wait| wait.map(short));
        let hours = [site.lent_core_s, site.borrowed_core_s].map(core_hours);
        json!([waits[0], waits[1], hours[0], hours[1], site.to_string()])
    });
    json!({
        "name": name,
        "reference": row.rank().is_none(),
        "pareto": row.front,
        "wait": row.mean(Measure::Wait),
        "cost": row.mean(Measure::Cost),
        "fairness": row.mean(Measure::Fairness),
        "loss": row.mean(Measure::SiteLoss),
        "worst": row.mean(Measure::WorstSite),
        "messages": row.mean(Measure::Messages),
        "sites": sites.collect::<Value>(),
        "tally": tally(&row.sites),
        "detail": detail,
    })
}

fn detail(metrics: &Metrics, detail: &Detail) -> Value {
    let jobs = detail.waits.iter().map(|bin| bin.jobs as f64).sum::<f64>().max(1.0);
    let waits = detail.waits.iter().scan(0.0, |started, bin| {
        *started += bin.jobs as f64;
        Some(json!([short(bin.up_to_s), short(*started / jobs)]))
    });
    let cores: f64 = metrics.sites.iter().map(|site| f64::from(site.cores)).sum();
    json!({
        "waits": waits.collect::<Value>(),
        "step_s": detail.load.step_s,
        "busy": detail.load.busy_cores.iter().map(|busy| short(busy / cores)).collect::<Value>(),
        "waiting": detail.load.waiting_jobs.iter().copied().map(short).collect::<Value>(),
        "lending": lending(metrics, detail),
    })
}

/// The sites that trade most keep their own rows, and the rest share the last.
fn lending(metrics: &Metrics, detail: &Detail) -> Value {
    let sites = &metrics.sites;
    let mut shown: Vec<usize> = (0..sites.len()).collect();
    if sites.len() > MOST_LENDERS {
        let trade = |&site: &usize| sites[site].lent_core_s + sites[site].borrowed_core_s;
        shown.sort_by(|a, b| trade(b).total_cmp(&trade(a)));
        shown.truncate(MOST_LENDERS - 1);
    }
    let mut names: Vec<_> = shown.iter().map(|&site| sites[site].name.clone()).collect();
    if shown.len() < sites.len() {
        names.push(format!("{} others", sites.len() - shown.len()));
    }
    let mut cells = vec![vec![0.0; names.len()]; names.len()];
    for loan in &detail.loans {
        let [lender, borrower] = [loan.lender, loan.borrower].map(|site| {
            shown.iter().position(|&shown| shown == site.index()).unwrap_or(names.len() - 1)
        });
        cells[lender][borrower] += loan.core_s;
    }
    let cells = cells.into_iter().map(|row| row.into_iter().map(core_hours).collect::<Value>());
    json!({"names": names, "core_hours": cells.collect::<Value>()})
}

fn core_hours(core_seconds: f64) -> Value {
    short(core_seconds / 3600.0)
}

/// Four significant digits, or a whole number.
fn short(value: f64) -> Value {
    if value >= 1000.0 || value.fract() == 0.0 {
        return (value.round() as u64).into();
    }
    format!("{value:.3e}").parse::<f64>().ok().into()
}
