//! What a study found, in sentences.

use std::collections::BTreeMap;

use gridweave_core::Cause;
use serde::Serialize;

use crate::output::{Cell, count, duration, in_a_row, percent, plural};
use crate::render::comparison::conclusion::{signed, span};
use crate::runs::causes::{CauseMeans, Causes};
use crate::study::decision::Study;
use crate::study::evidence::Strength;
use crate::study::judging::{Verdict, Weighed};
use crate::study::losers::{Loser, Losers, SiteOutcome};
use crate::study::options::Kind;
use crate::study::options::buy::MOST_TIMES;
use crate::study::what_if::{Question, WhatIf};

/// One part of the decision.
#[derive(Debug, Serialize)]
pub(super) struct Finding {
    topic: &'static str,
    pub(super) title: &'static str,
    pub(super) text: String,
}

/// A name of the user's own, short enough for the first page.
fn short(name: &str) -> String {
    name.char_indices().nth(40).map_or_else(|| name.into(), |(end, _)| format!("{}…", &name[..end]))
}

impl Strength {
    pub(super) fn word(self) -> &'static str {
        match self {
            Self::Sound => "sound",
            Self::Weak => "weak",
            Self::None => "none",
        }
    }
}

impl Verdict {
    pub(super) fn in_words(self) -> &'static str {
        match self {
            Self::Today => "as it is",
            Self::Better => "clearly better",
            Self::TooCostly => "gains too little for its cost",
            Self::Shifts => "only moves the wait to large jobs",
            Self::Trifle => "too small to matter",
            Self::Unclear => "no clear gain",
            Self::Worse => "worse",
            Self::Fragile => "rests on what the logs do not show",
            Self::RefusesJobs => "refuses jobs that run today",
            Self::NotDeployable => "cannot be deployed",
        }
    }
}

impl Weighed {
    pub(super) fn description(&self) -> String {
        let refused =
            self.shown.mean(|run| crate::study::sample::pairing(run).refused as f64).ceil();
        let refusal = self.tested.drops_jobs().then(|| match refused {
            0.0 => "It leaves more jobs undone than today, so it cannot win.".into(),
            _ => format!(
                "It would refuse {} of the jobs that run today, so it cannot win.",
                count(refused as u64)
            ),
        });
        let more = self.option.details.iter().chain(&self.option.obstacles).chain(&refusal);
        more.fold(format!("{}.", self.option.action), |text, sentence| format!("{text} {sentence}"))
    }
}

impl WhatIf {
    pub(super) fn in_words(&self) -> String {
        match self.changes_choice {
            false => "The choice stands.".into(),
            true => format!("The best option is then \"{}\".", short(&self.best_option)),
        }
    }
}

impl Study {
    /// The mean waits today and under an option, on the same jobs. Those of an option that lost before it had all
    /// the seeds are scaled as today's would be, so that all options can be set side by side.
    pub(super) fn waits_s(&self, own: &Weighed) -> [f64; 2] {
        let today = &self.options[0].shown;
        let [[all_s, _], [fewer_s, _]] =
            [today.waits_s(), today.first(own.shown.runs.len()).waits_s()];
        own.shown
            .waits_s()
            .map(|wait_s| if fewer_s > 0.0 { wait_s * (all_s / fewer_s) } else { wait_s })
    }

    /// With no evidence, nothing is clear.
    pub(super) fn verdict_in_words(&self, own: &Weighed) -> &'static str {
        match (own.verdict, self.evidence.strength) {
            (Verdict::Better, Strength::None) => "better if the model were right",
            (verdict, _) => verdict.in_words(),
        }
    }

    /// The mean seconds of each cause in some `part` of today's jobs, over the seeds.
    pub(super) fn causes(&self, part: impl Fn(&Causes) -> Option<&CauseMeans>) -> CauseMeans {
        let runs = &self.options[0].shown.runs;
        let mut explained = BTreeMap::new();
        for means in runs.iter().filter_map(|run| part(run.causes.as_ref()?)) {
            for (&cause, mean) in &means.explained {
                *explained.entry(cause).or_default() += mean / runs.len() as f64;
            }
        }
        CauseMeans { explained, unexplained: None }
    }

    pub(super) fn currency(&self) -> Option<&str> {
        self.model.scenario.spec().costs.as_ref()?.currency.as_deref()
    }

    pub(super) fn equivalent_total(&self) -> Option<u64> {
        Some(self.equivalent_cores.as_ref()?.iter().copied().map(u64::from).sum())
    }

    fn money(&self, amount: f64) -> String {
        let figure = Cell::fixed(amount, if amount.abs() < 100.0 { 2 } else { 0 });
        self.currency()
            .map_or_else(|| figure.to_string(), |currency| format!("{figure} {currency}"))
    }

    /// As in "from 3.1 h to 1.2 h, or by 61%".
    fn fall(&self, own: &Weighed) -> String {
        let [from, to] = self.waits_s(own).map(duration);
        format!("from {from} to {to}, or by {}", percent(-own.shown.change()))
    }

    pub(super) fn headline(&self) -> String {
        let (chosen, today) = (self.chosen(), duration(self.waits_s(&self.options[0])[1]));
        let has = |verdict| self.options.iter().any(|own| own.verdict == verdict);
        match self.evidence.strength {
            Strength::None => {
                "Change nothing yet: the evidence is too poor to support any advice.".into()
            }
            _ if self.choice == 0 && has(Verdict::TooCostly) => {
                format!(
                    "Change nothing: no option cuts the mean wait of {today} by enough to be worth its cost."
                )
            }
            _ if self.choice == 0 => format!(
                "Change nothing: no option clearly cuts the mean wait of {today} by enough to matter."
            ),
            Strength::Weak => format!(
                "{}: on weak evidence, the mean wait falls {}.",
                chosen.option.action,
                self.fall(chosen)
            ),
            Strength::Sound => {
                format!("{}: the mean wait falls {}.", chosen.option.action, self.fall(chosen))
            }
        }
    }

    pub(super) fn findings(&self) -> Vec<Finding> {
        let (chosen, has_ground) = (
            Some(self.chosen()).filter(|_| self.choice > 0),
            self.evidence.strength != Strength::None,
        );
        let details =
            chosen.map(|own| own.option.details.join(" ")).filter(|text| !text.is_empty());
        let all = [
            ("meaning", "What that means", details),
            ("range", "How sure it is", chosen.map(range)),
            ("cost", "What it costs", chosen.map(|own| self.cost(own))),
            ("losers", "Who loses", chosen.map(|own| self.who_loses(own))),
            ("ties", "What does as well", self.rivals()),
            ("causes", "Why jobs wait today", self.why_jobs_wait()),
            ("sharing", "What sharing would do", self.sharing().filter(|_| has_ground)),
            ("research", "What other policies could add", self.beyond().filter(|_| has_ground)),
            ("what_if", "What would change the answer", has_ground.then(|| self.changes())),
        ];
        all.into_iter()
            .filter_map(|(topic, title, text)| Some(Finding { topic, title, text: text? }))
            .collect()
    }

    fn cost(&self, own: &Weighed) -> String {
        let bill = own.bill;
        let mut takes = Vec::new();
        let bought = SiteOutcome::all(own, &self.yardstick)
            .iter()
            .filter(|site| site.cores > 0)
            .map(|site| site.extra_cores)
            .sum::<i64>();
        takes.extend((bought > 0).then(|| plural(bought as usize, "more core")));
        takes.extend((bill.extra_gpus > 0).then(|| plural(bill.extra_gpus as usize, "more GPU")));
        takes.extend((bill.yearly_rented_core_h > 0.0).then(|| {
            format!("{} rented core-hours a year", Cell::fixed(bill.yearly_rented_core_h, 0))
        }));
        let mut text = match takes.is_empty() {
            true => "It needs no new machines.".into(),
            false => format!("It takes {}.", in_a_row(&takes)),
        };
        text += &match (bill.yearly_cost, bill.cost_per_hour_saved) {
            (Some(cost), Some(hourly)) if cost > 0.0 => {
                format!(
                    " It costs {} a year, or {} for each hour of waiting saved.",
                    self.money(cost),
                    self.money(hourly)
                )
            }
            (Some(cost), _) if cost <= -0.005 => format!(" It saves {} a year.", self.money(-cost)),
            (None, _) if bill.share.is_some() => {
                " Give its prices in [costs] to see that in money.".into()
            }
            _ => String::new(),
        };
        if let Some((today, kwh)) = self.options[0].bill.yearly_kwh.zip(bill.yearly_kwh) {
            text += &format!(
                " The sites then use {} kWh a year, against {} today.",
                Cell::fixed(kwh, 0),
                Cell::fixed(today, 0)
            );
        }
        text
    }

    fn who_loses(&self, own: &Weighed) -> String {
        let losers = Losers::new(&own.shown, &SiteOutcome::all(own, &self.yardstick));
        let all = &losers.out_of;
        let kinds = [
            (&losers.sites, all.sites, "site", "sites"),
            (&losers.partitions, all.partitions, "partition", "partitions"),
            (&losers.users, all.users, "user", "users"),
            (&losers.classes, all.classes, "class of job", "classes of job"),
        ];
        let losing = || kinds.iter().filter(|own| !own.0.is_empty());
        let counts = Vec::from_iter(losing().map(|(losers, all, _, many)| {
            format!("{} of {} {many}", count(losers.len() as u64), count(*all as u64))
        }));
        let worst = losing().take(2).map(|(losers, _, one, _)| {
            let Loser { name, wait_alone_s, wait_s, .. } = &losers[0];
            format!(
                " The {one} that loses most is \"{}\", from {} to {}.",
                short(name),
                duration(*wait_alone_s),
                duration(*wait_s)
            )
        });
        match counts.is_empty() {
            true => "No site, partition, user or class of job waits noticeably longer than today."
                .into(),
            false => format!(
                "These wait longer than today: {}.{}",
                in_a_row(&counts),
                String::from_iter(worst)
            ),
        }
    }

    /// The ties, and the option that waits least if that is another.
    fn rivals(&self) -> Option<String> {
        let named = |own: &Weighed| {
            format!("\"{}\" ({})", short(&own.option.name), signed(own.shown.change()))
        };
        let ties =
            Vec::from_iter(self.ties.iter().take(3).map(|&place| named(&self.options[place])));
        let ties = (!ties.is_empty())
            .then(|| format!("As good, but dearer or less simple: {}.", in_a_row(&ties)));
        let clear = self
            .options
            .iter()
            .enumerate()
            .filter(|(_, own)| [Verdict::Better, Verdict::TooCostly].contains(&own.verdict));
        let least = clear.min_by(|a, b| a.1.shown.change().total_cmp(&b.1.shown.change()));
        let least = least.filter(|&(place, own)| {
            self.choice > 0
                && own.bill.share.is_some()
                && !self.ties.contains(&place)
                && own.shown.change() < self.chosen().shown.change() - 0.05
        });
        let least = least.map(|(_, own)| {
            format!(
                "With {} jobs wait less still, but not by enough for what it costs.",
                named(own)
            )
        });
        Some(Vec::from_iter(ties.into_iter().chain(least)).join(" "))
            .filter(|text| !text.is_empty())
    }

    fn why_jobs_wait(&self) -> Option<String> {
        let means = self.causes(|causes| Some(&causes.all));
        let mut parts =
            Vec::from_iter(means.explained.iter().filter(|own| *own.1 > 0.005 * means.total()));
        parts.sort_by(|a, b| b.1.total_cmp(a.1));
        let clause = |(cause, mean): (&Cause, &f64)| {
            let why = match cause {
                Cause::Held if self.model.scenario.is_fitted() => {
                    "for dependencies or for no known cause"
                }
                Cause::Held => "for holds and dependencies",
                Cause::Locks => "for locks",
                Cause::Limit => "at limits on users, accounts or licenses",
                Cause::Outage => "for nodes that are down or reserved",
                Cause::Capacity => "for want of free cores",
                Cause::Order => "behind other jobs though they would fit",
                _ => "for other sites or after a preemption",
            };
            format!("{} {why}", percent(mean / means.total()))
        };
        let clauses = Vec::from_iter(parts.into_iter().map(clause));
        (!clauses.is_empty()).then(|| {
            format!(
                "Of the mean wait of {}, jobs spend {}.",
                duration(means.total()),
                in_a_row(&clauses)
            )
        })
    }

    fn sharing(&self) -> Option<String> {
        let best = &self.options[self.best_share?];
        let lent: f64 =
            SiteOutcome::all(best, &self.yardstick).iter().map(|site| site.lent_core_h).sum();
        let lost: f64 =
            SiteOutcome::all(best, &self.yardstick).iter().map(|site| site.lost_core_h).sum();
        let hours = format!(
            "The sites lend each other {} core-hours, and lose {} to evictions.",
            Cell::fixed(lent, 0),
            Cell::fixed(lost, 0)
        );
        Some(match self.best_share == Some(self.choice) {
            true => hours,
            false => format!(
                "The best way to share through {} changes the mean wait by {}: {}. {hours}",
                self.model.system(),
                signed(best.shown.change()),
                best.verdict.in_words()
            ),
        })
    }

    fn beyond(&self) -> Option<String> {
        self.best_share?;
        let Some(best) = self.research.best() else {
            return Some("No policy for sharing, deployable or not, clearly beats going alone on these terms.".into());
        };
        let scheduler = self.research.ranking.scheduler(self.research.recommendation());
        let standing = match scheduler.deployment() {
            _ if scheduler.name == self.model.system().scheduler() => {
                format!("which {} has", self.model.system())
            }
            Some(_) => "which is another way to deploy than the one studied".into(),
            None => "which no batch system offers".into(),
        };
        let total: u64 =
            self.model.scenario.sites().iter().map(|site| u64::from(site.cores.0)).sum();
        let worth = match self.equivalent_total() {
            Some(cores) => format!(
                "To wait as little alone, the sites would have to add {} to their {}, where they help most.",
                plural(cores as usize, "core"),
                count(total)
            ),
            None => format!(
                "Even {MOST_TIMES} times as many cores would not do as much, since limits, holds or outages keep jobs waiting."
            ),
        };
        Some(format!(
            "The best of all policies for sharing is {}, {standing}. {} Under it the mean wait falls {}. {worth}",
            best.option.name,
            scheduler.summary.replace('\n', " "),
            self.fall(best)
        ))
    }

    fn changes(&self) -> String {
        let asked = || self.what_if.chunk_by(|a, b| a.question == b.question);
        let first = |steps: &[WhatIf]| {
            let step = steps.iter().find(|step| step.changes_choice && step.factor != 1.0)?;
            let is_today = step.best_option == self.options[0].option.name;
            let best = if is_today {
                "changing nothing".into()
            } else {
                format!("\"{}\"", short(&step.best_option))
            };
            Some(format!("If {}, {best} does better.", step.name))
        };
        let tried = match self.what_if.iter().any(|step| step.question != Question::Load) {
            true if self.options.iter().any(|own| own.option.kind == Kind::Share) => {
                "more work, fewer movable jobs, a tighter cap, slower links, a greater slowdown, or the largest site leaving"
            }
            _ => "up to a quarter more work",
        };
        match Vec::from_iter(asked().filter_map(first)).join(" ") {
            none if none.is_empty() => format!("Nothing that was tried does: {tried}."),
            some => some,
        }
    }
}

fn range(own: &Weighed) -> String {
    let sentences = [
        own.interval().map(|ends| format!("For work like this the change is {}, with 95% confidence.", span(ends))),
        own.held_out().map(|change| format!("In the periods that it was not chosen on, it is {}.", signed(change))),
        own.ends.filter(|[held, queued]| held != queued).map(|[held, queued]| {
            format!("It is {} if the waiting that the model cannot explain is a hold, and {} if that is queueing.", signed(held), signed(queued))
        }),
        own.less_kind.map(|change| format!("With less kind values for what is not known, it is {}.", signed(change))),
    ];
    Vec::from_iter(sentences.into_iter().flatten()).join(" ")
}
