//! What a study covers, and what its answer rests on.

use gridweave_core::Role;

use crate::output::{in_a_row, percent, plural, printable};
use crate::study::decision::Study;
use crate::study::options::share::terms_in_words;
use crate::study::unkind::{MOVABLE, OVERESTIMATE, SLOWDOWN, lacks_estimates};

impl Study {
    /// In a line: `sites.toml: 2 sites, 576 jobs, 14 options, 10 periods, 1 seed`.
    pub(super) fn scope(&self) -> String {
        let (today, design) = (&self.options[0].shown, &self.research.ranking.results.design);
        let jobs = today.mean(|run| run.results.metrics.jobs.submitted as f64);
        let counts = [
            (self.model.scenario.site_count(), "site"),
            (jobs.round() as usize, "job"),
            (self.options.len(), "option"),
            (design.periods as usize, "period"),
            (design.seeds.len(), "seed"),
        ];
        format!(
            "{}: {}",
            printable(self.model.scenario.name()),
            counts.map(|(number, noun)| plural(number, noun)).join(", ")
        )
    }

    /// What keeps jobs out of the study, or from some sites.
    pub(super) fn filters(&self) -> Vec<String> {
        let scenario = &self.model.scenario;
        let mut filters = Vec::new();
        for trace in scenario.spec().traces() {
            let options = &trace.options;
            let names = |noun, names: &[String]| {
                (!names.is_empty()).then(|| format!("of the {noun} {}", names.join(", ")))
            };
            let parts = [
                options.from.as_ref().map(|when| format!("from {when}")),
                options.until.as_ref().map(|when| format!("until {when}")),
                names("partitions", &options.partition),
                names("users", &options.user),
            ];
            let parts = Vec::from_iter(parts.into_iter().flatten());
            filters.extend((!parts.is_empty()).then(|| {
                format!("only the jobs of {} {}", trace.trace.display(), in_a_row(&parts))
            }));
        }
        filters.extend(
            scenario.spec().warm_up.map(|span| format!("a warm-up of {span} is not measured")),
        );
        let policies = scenario.at_top(Role::Filter).unwrap_or_default();
        filters.extend(policies.iter().map(|policy| format!("sharing passes the filter {policy}")));
        filters
    }

    /// The assumptions that weigh most.
    pub(super) fn caveats(&self) -> Vec<String> {
        let work = "The work to come is taken to be like this, and users not to submit more when waits fall.";
        let system = self.model.known_system.is_none().then(|| {
            format!("Nothing shows which batch system the sites run, so the options are for {}. Name another with --system.", self.model.system())
        });
        [self.model_error(), self.terms(), system, Some(work.into())]
            .into_iter()
            .flatten()
            .collect()
    }

    pub(super) fn assumptions(&self) -> Vec<String> {
        let mut all = self.caveats();
        all.push("Today is each site by itself, and every comparison is on the jobs that complete today.".into());
        all.push("An option that costs money must cut the time from a job's submission to its end by a greater share than it adds to the machines.".into());
        if lacks_estimates(&self.model.scenario) {
            all.push(format!(
                "Most jobs have no estimate, so the queues plan by their true runtimes. The choice must also hold with estimates that are up to {OVERESTIMATE} times too long."
            ));
        }
        if self.options.iter().any(|own| own.option.moves_jobs()) {
            all.push(format!(
                "A job that may move can run at any site that has what it asks for. Where the terms do not say, a choice that moves jobs must also hold if only {} of jobs may move, and run {SLOWDOWN} times as long away from home.",
                percent(MOVABLE)
            ));
        }
        if self.best_share.is_some() {
            all.push("The policies for sharing were ranked on all the jobs, with the parameters that they were given. The what-ifs try only the leading ones.".into());
        }
        if self.model.held_out.is_some() {
            all.push("The fitted keys need not be the sites' real settings. A fitted limit for each user holds at each site apart, so a user who shares gets round it.".into());
        }
        let failed = self.failures.len();
        all.extend((failed > 0).then(|| {
            format!(
                "{} failed, and their options and policies are left out.",
                plural(failed, "run")
            )
        }));
        all.extend(self.model.remarks.iter().cloned());
        all
    }

    fn model_error(&self) -> Option<String> {
        let own = self.model.validation.as_ref()?.all.sums.in_words();
        Some(match self.model.held_out {
            Some(held_out) => format!(
                "The sites were fitted to the logs, and wait {own}. On jobs that a fit did not see, they wait {}.",
                held_out.fitted.in_words()
            ),
            None => format!("The model's sites wait {own}."),
        })
    }

    fn terms(&self) -> Option<String> {
        self.best_share?;
        let whose = match self.studied.is_assumed {
            true => "Where no terms of sharing were given, the study assumes its own",
            false => "The terms of sharing are those that were given",
        };
        let terms = format!("{whose}: {}", terms_in_words(&self.studied.scenario));
        Some(
            self.studied
                .differences
                .iter()
                .fold(terms, |text, sentence| format!("{text} {sentence}")),
        )
    }
}
