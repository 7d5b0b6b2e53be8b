//! Each site's jobs as they really ran.

use gridweave_core::{Job, JobId, Milestone, Span, Time, World};

use super::usage::{Ceiling, Piece, Usage};
use crate::Error;
use crate::scenario::Scenario;
use crate::scenario::spec::SiteTable;

/// A job as the real machine ran it.
#[derive(Clone, Copy)]
pub(in crate::study) struct Ran<'w> {
    pub(in crate::study) job: Job<'w>,
    /// Its [position](World::position), which is the same in every patched copy of the scenario.
    pub(in crate::study) position: usize,
    /// When the dependencies and the begin time that the log records let it go.
    pub(in crate::study) ready: Time,
    pub(in crate::study) start: Time,
    pub(in crate::study) end: Time,
    /// Whether it came after the warm-up.
    pub(in crate::study) is_measured: bool,
    /// The site that its log gives it, which in SWF is its partition.
    pub(in crate::study) log_site: Option<&'w str>,
    /// Its array, and how many of that may run at once.
    pub(super) throttle: Option<(u64, u32)>,
}

impl Ran<'_> {
    pub(in crate::study) fn wait_s(&self) -> f64 {
        (self.start - self.job.submit()).as_secs_f64()
    }

    pub(in crate::study) fn cores(&self) -> u32 {
        self.job.cores().0
    }

    /// The cores that it holds if it is given whole nodes of that size.
    pub(in crate::study) fn cores_in_nodes_of(&self, size: u32) -> u64 {
        let asked = self.job.request().nodes.filter(|_| size > 1).unwrap_or(0);
        u64::from(self.cores().div_ceil(size).max(asked)) * u64::from(size)
    }
}

/// A scenario's jobs just as their logs have them.
pub(in crate::study) struct Record {
    scenario: Scenario,
    pub(in crate::study) world: World,
}

impl Record {
    /// Refuses a scenario whose waits cannot be held against recorded ones.
    pub(in crate::study) fn new(scenario: &Scenario) -> Result<Self, Error> {
        require_recorded_waits(scenario)?;
        let scenario = scenario.with_all_sites()?.patched(|spec| {
            spec.shake = None;
            spec.site.iter_mut().for_each(SiteTable::clear_delays);
            spec.site.iter_mut().for_each(|table| table.dependencies = true);
        })?;
        Ok(Self { world: scenario.world(scenario.seed())?, scenario })
    }

    /// That of each site.
    pub(in crate::study) fn histories(&self) -> Vec<History<'_>> {
        let (world, logged) = (&self.world, self.scenario.logged_jobs());
        let run = |id: JobId| {
            let start = world.job(id).submit() + logged.get(world.position(id))?.0?;
            Some((start, start + world.runtime(id)))
        };
        let mut sites = vec![Vec::new(); world.sites().len()];
        for job in world.jobs() {
            let Some((start, end)) = run(job.id()) else { continue };
            let gate = job.has_gate().then(|| world.job_spec(job.id()).gate).flatten();
            let passed = gate.iter().flat_map(|gate| &gate.after).filter_map(|&(other, until)| {
                let (start, end) = run(JobId::new(other))?;
                Some(if until == Milestone::Start { start } else { end })
            });
            let free = passed.chain(gate.as_ref().and_then(|gate| gate.not_before)).max();
            let position = world.position(job.id());
            sites[job.home().index()].push(Ran {
                job,
                position,
                ready: free.unwrap_or(job.submit()).clamp(job.submit(), start),
                start,
                end,
                is_measured: job.submit() >= world.warm_up(),
                log_site: logged[position].1,
                throttle: gate.and_then(|gate| gate.throttle),
            });
        }
        sites.into_iter().map(History::new).collect()
    }
}

pub(crate) fn require_recorded_waits(scenario: &Scenario) -> Result<(), Error> {
    let cause = if scenario.logs().is_empty() {
        "has no log, so there are no recorded waits: pass one with --trace"
    } else if scenario.recorded_waits().is_none() {
        "records no waits: the log needs each job's start time or its wait"
    } else if scenario.load_factor() != 1.0 {
        "has a load factor other than 1, of which the recorded waits say nothing"
    } else {
        return Ok(());
    };
    Err(Error::input(format!("{} {cause}", scenario.name())))
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Event {
    End,
    Ready,
    Start,
}

/// The jobs of one site that have a recorded wait.
pub(in crate::study) struct History<'w> {
    /// In order of submission.
    pub(in crate::study) jobs: Vec<Ran<'w>>,
    /// A wait this short is put down to the scheduler's own pace.
    pub(in crate::study) slack: Span,
    /// In order of time, each with the index of its job.
    pub(super) events: Vec<(Time, Event, u32)>,
}

impl<'w> History<'w> {
    pub(in crate::study) fn new(jobs: Vec<Ran<'w>>) -> Self {
        let events = jobs.iter().zip(0..).flat_map(|(ran, index)| {
            [(ran.ready, Event::Ready), (ran.start, Event::Start), (ran.end, Event::End)]
                .map(|(time, event)| (time, event, index))
        });
        let mut events = Vec::from_iter(events);
        events.sort_unstable();
        let micros = jobs.iter().map(|ran| u128::from((ran.end - ran.start).as_micros()));
        let runtime = Span::from_micros((micros.sum::<u128>() / jobs.len().max(1) as u128) as u64);
        Self { slack: (runtime / 30).clamp(Span::from_secs(1), Span::from_mins(2)), jobs, events }
    }

    /// The first submission and the last.
    pub(in crate::study) fn period(&self) -> (Time, Time) {
        let submit = |ran: Option<&Ran<'_>>| ran.map_or(Time::ZERO, |ran| ran.job.submit());
        (submit(self.jobs.first()), submit(self.jobs.last()))
    }

    pub(in crate::study) fn widest(&self) -> u32 {
        self.jobs.iter().map(Ran::cores).max().unwrap_or(0)
    }

    /// The use of several counters, of which the job at each index takes some amounts while it runs.
    pub(in crate::study) fn usages<C>(&self, claims: impl Fn(usize) -> C) -> Vec<Usage>
    where
        C: IntoIterator<Item = (usize, u64)>,
    {
        let mut usages = Vec::new();
        for &(time, event, index) in &self.events {
            for (counter, amount) in claims(index as usize) {
                if usages.len() <= counter {
                    usages.resize_with(counter + 1, Usage::default);
                }
                let (taken, waiting) = match event {
                    Event::Ready => (0, 1),
                    Event::Start => (amount.cast_signed(), -1),
                    Event::End => (-amount.cast_signed(), 0),
                };
                usages[counter].change(time, taken, waiting);
            }
        }
        usages
    }

    /// The use of one counter.
    pub(in crate::study) fn usage(&self, amount: impl Fn(usize) -> Option<u64>) -> Usage {
        self.usages(|index| amount(index).map(|amount| (0, amount))).pop().unwrap_or_default()
    }

    /// The cores in use.
    pub(in crate::study) fn cores_in_use(&self) -> Usage {
        self.usage(|index| Some(self.jobs[index].cores().into()))
    }

    /// The cores that the site must have had, if the log shows that it had more than `declared`.
    pub(in crate::study) fn larger_size(&self, declared: u32) -> Option<u32> {
        let usage = self.cores_in_use();
        let ceiling = Ceiling::of(usage.pieces());
        let above = usage.pieces().filter(|piece| piece.level > declared.into());
        // Times that are recorded a little off make a few jobs overlap.
        let is_passed = f64::from(ceiling.level) > 1.03 * f64::from(declared)
            && above.map(Piece::seconds).sum::<f64>() > 0.01 * ceiling.busy_s;
        (is_passed || self.widest() > declared).then(|| ceiling.level.max(self.widest()))
    }
}
