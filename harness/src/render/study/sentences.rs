//! What a study found, in sentences.

use gridweave_core::Terms;

use crate::output::{self, Cell, count, plural};
use crate::ranking::row::Row;
use crate::render::comparison::conclusion::span;
use crate::scenario::measure::Measure;
use crate::study::decision::Study;
use crate::study::losers::Loser;
use crate::study::validation::Trust;
use crate::study::what_if::{Question, WhatIf};
use crate::study::worth::MOST_TIMES;

pub(super) fn wait(row: &Row) -> String {
    output::duration(row.mean(Measure::Wait))
}

/// A name of the user's own, short enough for the first page.
fn short(name: &str) -> String {
    name.char_indices().nth(40).map_or_else(|| name.into(), |(end, _)| format!("{}…", &name[..end]))
}

impl Study {
    pub(super) fn shares(&self) -> bool {
        !self.goes_alone(self.recommendation())
    }

    /// The share of the mean wait alone that a row saves, on the jobs that both ran.
    pub(super) fn cut(&self, row: &Row) -> f64 {
        1.0 - (row.at_home(Measure::Wait).mean + 1e-9) / (self.alone().mean(Measure::Wait) + 1e-9)
    }

    pub(super) fn headline(&self) -> String {
        let (best, alone) = (self.recommendation(), wait(self.alone()));
        match self.shares() {
            true => format!(
                "Share work under {}: the mean wait falls from {alone} to {}.",
                best.name(),
                wait(best)
            ),
            false => format!(
                "Keep the sites apart: on these terms no policy clearly cuts the mean wait of {alone}."
            ),
        }
    }

    /// The parts of the decision, each with its title.
    pub(super) fn findings(&self) -> Vec<(&'static str, String)> {
        let mut findings = Vec::new();
        if self.shares() {
            findings.extend([
                ("How sure it is", self.range()),
                ("What it is worth", self.worth()),
                ("Who loses", self.who_loses()),
            ]);
        }
        findings.extend([
            ("What can be deployed today", self.today()),
            ("What would change the answer", self.changes()),
        ]);
        findings
    }

    fn range(&self) -> String {
        let best = self.recommendation();
        let Some((over, change)) =
            best.over_periods.as_ref().and_then(|over| Some((over, over.change?)))
        else {
            return "The jobs cover too little time to tell.".into();
        };
        let interval = change.interval.map(|ends| {
            format!(" For work like this, the change is {}, with 95% confidence.", span(ends))
        });
        format!(
            "It beats going alone in {} of {}, and ranks first in {}. Period by period the mean wait changes by {}.{}",
            over.better,
            plural(over.counted, "period"),
            over.won,
            span(change.range),
            interval.unwrap_or_default()
        )
    }

    fn worth(&self) -> String {
        let total: u32 = self.model.scenario.sites().iter().map(|site| site.cores.0).sum();
        match self.equivalent_cores {
            Some(cores) => format!(
                "To wait no longer on their own, the sites would have to add {} to their {}, or {}% more.",
                plural(cores as usize, "core"),
                count(total.into()),
                Cell::fixed(100.0 * f64::from(cores) / f64::from(total), 0)
            ),
            None => format!(
                "Even {MOST_TIMES} times the cores would not do as much, since the sites' limits, holds and outages keep jobs waiting."
            ),
        }
    }

    fn who_loses(&self) -> String {
        let (losers, all) = (&self.losers, &self.losers.out_of);
        let kinds = [
            (&losers.sites, all.sites, "sites"),
            (&losers.users, all.users, "users"),
            (&losers.classes, all.classes, "classes of job"),
        ];
        let counts = kinds.iter().filter(|(_, all, _)| *all > 0).map(|(losers, all, noun)| {
            format!("{} of {} {noun}", losers.len(), count(*all as u64))
        });
        let worst = |(losers, noun): (&[Loser], &str)| {
            let Loser { name, wait_alone_s, wait_s } = losers.first()?;
            let [from, to] = [wait_alone_s, wait_s].map(|&wait| output::duration(wait));
            Some(format!(" The {noun} that loses most is {}, from {from} to {to}.", short(name)))
        };
        let worst =
            [(&losers.sites[..], "site"), (&losers.users, "user")].into_iter().filter_map(worst);
        format!(
            "These wait longer than alone: {}.{}",
            Vec::from_iter(counts).join(", "),
            String::from_iter(worst)
        )
    }

    fn today(&self) -> String {
        let Some(row) = self.deployable() else {
            return "No policy of a real system finished.".into();
        };
        let (name, settings) = (row.name(), self.deployment(row).unwrap_or_default());
        match self.cut(row) {
            _ if row.drops_jobs => {
                "Every policy of a real system leaves more jobs undone than going alone.".into()
            }
            ..=0.0 => format!(
                "The best policy of a real system is {name}, and it waits {}: no less than going alone.",
                wait(row)
            ),
            cut => format!(
                "The best policy of a real system is {name}. It waits {}, a cut of {}%. {settings}",
                wait(row),
                Cell::fixed(100.0 * cut, 0)
            ),
        }
    }

    fn changes(&self) -> String {
        let first = |question| {
            self.what_if.iter().find(|step| {
                step.question == question && step.changes_recommendation && step.factor != 1.0
            })
        };
        let phrase = |step: &WhatIf| {
            format!(
                "if {}, {} does best",
                short(&step.name),
                if step.best == "local" { "going alone" } else { &step.best }
            )
        };
        match Vec::from_iter(Question::ALL.into_iter().filter_map(first).map(phrase)).join("; ") {
            none if none.is_empty() => "Nothing that was tried does: more work, fewer movable jobs, a tighter cap, slower links, a greater slowdown, or the largest site leaving.".into(),
            some => format!("Another answer is better by over 2% in these cases: {some}."),
        }
    }

    /// The three assumptions that weigh most.
    pub(super) fn caveats(&self) -> Vec<String> {
        let work = match self.model.scenario.is_generated() {
            true => {
                "The jobs are generated, so the answer holds only for work like the generator's."
            }
            false => {
                "The work to come is taken to be like the log's, and users not to submit more when waits fall."
            }
        };
        vec![self.model_error(), self.terms(), work.into()]
    }

    pub(super) fn assumptions(&self) -> Vec<String> {
        let mut all = self.caveats();
        all.push("The policies were chosen and judged on the same jobs, with the parameters that they were given. The what-ifs try only the leading ones.".into());
        all.push("Every job that may move can run at any site that has the cores, and whatever else it asks for.".into());
        if self.model.is_fitted {
            all.push("A fitted limit for each user holds at each site apart, so a user who shares gets round it. Waiting that nothing explains is a hold, which sharing does not shorten. The fitted keys need not be the sites' real settings.".into());
        }
        let failed = self.results.failures().len();
        all.extend((failed > 0).then(|| {
            format!("{} failed, and their policies are left out.", plural(failed, "run"))
        }));
        all.extend(self.model.remarks.iter().cloned());
        all
    }

    fn model_error(&self) -> String {
        let Some(validation) = &self.model.validation else {
            return "No recorded waits could be held against the model, so its error is not known."
                .into();
        };
        let own = validation.all.sums.in_words();
        let advice = match validation.trust {
            Trust::Good => "",
            Trust::Fair => " Trust the large differences, but not the small ones.",
            Trust::Poor => {
                " That is too far off to rely on these waits: give the clusters' own files with `--cluster`."
            }
        };
        match self.model.held_out.filter(|_| self.model.is_fitted) {
            Some(held_out) => format!(
                "The sites were fitted to the log, and alone they wait {own}. On jobs that a fit did not see, it waits {}.{advice}",
                held_out.fitted.in_words()
            ),
            None => format!("Alone, the model's sites wait {own}.{advice}"),
        }
    }

    fn terms(&self) -> String {
        let sites = self.model.scenario.sites();
        let Terms { movable, remote_slowdown, lend_at_most, reclaim_after, .. } = &sites[0].sharing;
        let whose = match sites.iter().all(|site| site.sharing == sites[0].sharing) {
            _ if self.model.assumes_terms => {
                "No terms of sharing were given, so these are assumed".into()
            }
            true => "The terms are those that were given".into(),
            false => format!(
                "Each site has its own terms, and these are those of {}",
                short(&sites[0].name)
            ),
        };
        let [movable, cap] = [movable, lend_at_most].map(|share| Cell::fixed(100.0 * share, 0));
        let reclaim = reclaim_after.map_or("need not make way for owners".into(), |after| {
            format!("are evicted for an owner's job that has waited {after}")
        });
        format!(
            "{whose}: {movable}% of jobs may move, and run {remote_slowdown} times as long away from home; guests may hold {cap}% of a site, and {reclaim}."
        )
    }
}
