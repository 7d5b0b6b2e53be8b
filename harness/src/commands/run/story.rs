//! `--explain`: what happened to one job.

use std::fmt;

use gridweave_core::{JobId, Outcome, StoryLine, Time, World};
use serde::Serialize;

use crate::Error;
use crate::commands::context::Context;
use crate::input::quoted;
use crate::output::{Cell, Table, printable, row};
use crate::render::causes::in_words;
use crate::runs::causes::{CauseMeans, Causes};
use crate::scenario::Scenario;

/// The job that the user calls `name`.
pub(super) fn find(
    scenario: &Scenario,
    world: &World,
    name: &str,
    cx: &Context,
) -> Result<JobId, Error> {
    let labelled = || world.jobs().map(|job| (job.id(), scenario.label(world, job.id())));
    let found: Vec<_> = labelled()
        .filter(|(_, label)| name.ends_with(&label.id))
        .filter(|(_, label)| label.id == name || label.to_string() == name)
        .collect();
    let name = quoted(name);
    let Some((job, first)) = found.first() else {
        let examples: Vec<_> = labelled().take(3).map(|(_, label)| quoted(&label.id)).collect();
        let examples = examples.join(", ");
        return Err(Error::input(format!(
            "--explain: no job is called {name}; the first are {examples}"
        )));
    };
    if let Some((_, other)) = found.iter().find(|(_, label)| label != first) {
        let [first, other] = [first, other].map(|label| quoted(&label.to_string()));
        return Err(Error::input(format!(
            "--explain: {name} could be {first} or {other}: say which"
        )));
    }
    if found.len() > 1 {
        cx.warn([format!("{} jobs are called {name}; this is the first", found.len())]);
    }
    Ok(*job)
}

/// A job and the steps of its path.
#[derive(Debug, Serialize)]
pub(super) struct Story {
    job: String,
    #[serde(skip)]
    needs: String,
    wait_causes_s: CauseMeans,
    pub(super) steps: Table,
}

impl Story {
    pub(super) fn new(world: &World, id: JobId, name: String, outcome: &Outcome) -> Self {
        let job = world.job_spec(id);
        let mut needs = vec![
            format!("{} {}", job.cores, if job.cores.0 == 1 { "core" } else { "cores" }),
            format!("runtime {}", job.runtime),
            format!("estimate {}", job.estimate),
        ];
        needs.extend(job.deadline.map(|at| format!("due after {}", at - job.submit)));
        needs.extend(job.user.map(|user| format!("user {user}")));
        needs.extend(job.service.map(|service| format!("service {service}")));
        needs.extend(job.tags.iter().map(|tag| format!("tag {tag}")));
        needs.extend(job.locks.iter().map(|lock| format!("lock {lock}")));
        let mut steps = Table::new(["time_s", "elapsed", "site", "event"]);
        for StoryLine { at, site, text, .. } in &outcome.story {
            let elapsed = Cell::duration((*at - job.submit).as_secs_f64());
            let at = Cell::fixed((*at - Time::ZERO).as_secs_f64(), 3);
            steps.push(row![at, elapsed, &world.site(*site).name, text]);
        }
        let wait_causes_s = Causes::new(world, [(id, outcome.causes[id.index()], None)]).all;
        Self { job: name, needs: needs.join(", "), wait_causes_s, steps }
    }
}

impl fmt::Display for Story {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "Job {}: {}", printable(&self.job), printable(&self.needs))?;
        write!(f, "Wait: {}\n\n{}", in_words(&self.wait_causes_s), self.steps)
    }
}
