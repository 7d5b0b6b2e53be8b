//! Adding up the metrics while a run goes on.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde_json::{Map, Value};

use super::detail::{Detail, LoadMeter, Loan, histogram};
use super::record::{EarlierAttempt, JobRecord, Suspension};
use super::summary::{
    ByRole, Deadlines, Evictions, JobCounts, Mean, Messages, Metrics, SiteMetrics, Transfers, Waits,
};
use crate::model::{
    Allocation, Attempt, Cores, Ending, Job, JobId, Site, SiteId, Span, Time, Usage, World,
};

/// Shorter jobs count as this long in the bounded slowdown.
const SLOWDOWN_BOUND: Span = Span::from_secs(10);

#[derive(Debug)]
pub(crate) struct Tally {
    /// The first submission, or the end of the warm-up if that is later.
    from: Time,
    last_end: Time,
    sites: Vec<SiteTally>,
    waits: Sample,
    lock_waits: Sample,
    deadlines: Deadlines,
    evictions: Option<Evictions>,
    transfers: Option<Transfers>,
    allocations: BTreeMap<JobId, Allocation>,
    records: Option<Vec<JobRecord>>,
    /// These two are kept only with the records.
    pub(crate) earlier_attempts: Vec<EarlierAttempt>,
    pub(crate) suspensions: Vec<Suspension>,
    load: Option<LoadMeter>,
    loans: FxHashMap<(SiteId, SiteId), f64>,
}

#[derive(Debug, Clone, Default)]
struct SiteTally {
    jobs: JobCounts,
    wait_micros: u128,
    slowdown: f64,
    busy: f64,
    gpu_s: f64,
    byte_s: f64,
    cost: f64,
    lent: f64,
    borrowed: f64,
    rented: Option<Usage>,
}

/// Every wait, for exact percentiles. Zeros are only counted.
#[derive(Debug, Default)]
struct Sample {
    zeros: u64,
    others: Vec<Span>,
}

impl Sample {
    #[inline]
    fn add(&mut self, wait: Span) {
        if wait.is_zero() { self.zeros += 1 } else { self.others.push(wait) }
    }

    fn summary(&mut self) -> Waits {
        let count = self.zeros + self.others.len() as u64;
        let micros: u128 = self.others.iter().map(|wait| u128::from(wait.as_micros())).sum();
        // Each selection leaves the greater waits above it, so the next looks only at those.
        let mut settled = 0;
        let [p50, p95, p99, max] = [50, 95, 99, 100].map(|percent| {
            let Some(index) = (count * percent).div_ceil(100).checked_sub(self.zeros + 1) else {
                return 0.0;
            };
            let wait = *self.others[settled..].select_nth_unstable(index as usize - settled).1;
            settled = index as usize;
            wait.as_secs_f64()
        });
        Waits { mean: ratio(micros as f64 / 1e6, count as f64), p50, p95, p99, max }
    }
}

impl Tally {
    pub(crate) fn new(world: &World, keeps_records: bool, keeps_detail: bool) -> Self {
        let first = world.jobs().next().map_or(Time::ZERO, Job::submit);
        Self {
            from: first.max(world.warm_up()),
            last_end: Time::ZERO,
            sites: vec![SiteTally::default(); world.sites().len()],
            waits: Sample::default(),
            lock_waits: Sample::default(),
            deadlines: Deadlines::default(),
            evictions: None,
            transfers: None,
            allocations: BTreeMap::new(),
            records: keeps_records.then(|| Vec::with_capacity(world.jobs().len())),
            earlier_attempts: Vec::new(),
            suspensions: Vec::new(),
            load: keeps_detail.then(|| LoadMeter::new(first)),
            loans: FxHashMap::default(),
        }
    }

    #[inline]
    pub(crate) fn keeps_records(&self) -> bool {
        self.records.is_some()
    }

    /// The clock moves on to `now` from an instant that left this load.
    #[inline]
    pub(crate) fn advance(&mut self, now: Time, busy_cores: u64, waiting_jobs: u64) {
        if let Some(load) = &mut self.load {
            load.advance(now, [busy_cores as f64, waiting_jobs as f64]);
        }
    }

    /// A job has stopped running, for whatever reason.
    #[inline]
    pub(crate) fn add_attempt(&mut self, job: Job<'_>, attempt: &Attempt, cores: Cores) {
        self.last_end = attempt.end;
        if !attempt.is_last && self.records.is_some() {
            self.earlier_attempts.push(EarlierAttempt {
                job: job.id(),
                attempt: *attempt,
                allocation: None,
            });
        }
        let host = &mut self.sites[attempt.site.index()];
        if job.submit() < self.from {
            let since = attempt.start.max(self.from);
            host.busy += cores.core_seconds(attempt.end - since).min(attempt.core_seconds);
            return;
        }
        host.busy += attempt.core_seconds;
        if attempt.ending == Ending::Evicted {
            let evictions = self.evictions.get_or_insert_default();
            evictions.count += 1;
            evictions.lost_core_s += attempt.core_seconds;
        }
        if attempt.site != job.home() {
            host.lent += attempt.core_seconds;
            self.sites[job.home().index()].borrowed += attempt.core_seconds;
            if self.load.is_some() {
                *self.loans.entry((attempt.site, job.home())).or_default() += attempt.core_seconds;
            }
        }
    }

    /// A checkpoint has saved that much of an attempt that was counted as lost.
    pub(crate) fn add_checkpoint(&mut self, job: Job<'_>, attempt: &Attempt, core_s: f64) {
        if attempt.ending == Ending::Evicted && job.submit() >= self.from {
            self.evictions.get_or_insert_default().lost_core_s -= core_s;
        }
    }

    /// What the attempt that has just stopped held of a cluster.
    pub(crate) fn add_allocation(&mut self, job: JobId, attempt: &Attempt, held: Allocation) {
        let seconds = (attempt.end - attempt.start.max(self.from)).as_secs_f64();
        let host = &mut self.sites[attempt.site.index()];
        host.gpu_s += f64::from(held.gpus) * seconds;
        host.byte_s += held.memory.0 as f64 * seconds;
        match self.earlier_attempts.last_mut() {
            Some(earlier) if !attempt.is_last => earlier.allocation = Some(held),
            _ if self.records.is_some() => _ = self.allocations.insert(job, held),
            _ => {}
        }
    }

    pub(crate) fn add_suspension(&mut self, job: JobId, start: Time, end: Time) {
        if self.records.is_some() {
            self.suspensions.push(Suspension { job, start, end });
        }
    }

    pub(crate) fn take_allocations(&mut self) -> BTreeMap<JobId, Allocation> {
        std::mem::take(&mut self.allocations)
    }

    pub(crate) fn add_rental(&mut self, site: SiteId, rented: Usage) {
        self.sites[site.index()].rented = Some(rented);
    }

    /// A job fits no site.
    pub(crate) fn add_misfit(&mut self, job: Job<'_>) {
        self.sites[job.home().index()].jobs.unfit += 1;
    }

    /// A job has its locks.
    pub(crate) fn add_grant(&mut self, job: Job<'_>, wait: Span) {
        if job.submit() >= self.from {
            self.lock_waits.add(wait);
        }
    }

    /// A job's input has reached another site.
    pub(crate) fn add_transfer(&mut self, job: Job<'_>, taken: Span) {
        if job.submit() >= self.from {
            let transfers = self.transfers.get_or_insert_default();
            transfers.count += 1;
            transfers.bytes += job.request().data.0 as f64;
            transfers.total_s += taken.as_secs_f64();
        }
    }

    /// A job has ended for good.
    #[inline]
    pub(crate) fn add_job(&mut self, job: Job<'_>, record: JobRecord) {
        if let Some(records) = &mut self.records {
            records.push(record);
        }
        let home = &mut self.sites[job.home().index()];
        let is_complete = record.ending == Ending::Completed;
        home.jobs.submitted += 1;
        home.jobs.resubmitted += u64::from(record.resubmissions > 0);
        home.jobs.remote += u64::from(is_complete && record.site != job.home());
        match record.ending {
            Ending::Completed => home.jobs.completed += 1,
            Ending::Rejected => home.jobs.rejected += 1,
            Ending::Failed | Ending::Killed | Ending::Evicted => home.jobs.failed += 1,
        }
        if job.submit() < self.from {
            return;
        }
        home.cost += record.cost;
        if let Some(deadline) = job.deadline() {
            self.deadlines.jobs += 1;
            self.deadlines.missed += u64::from(!is_complete || record.end > deadline);
        }
        if is_complete {
            let (wait, runtime) = (record.wait(job), record.runtime());
            let bounded = runtime.max(SLOWDOWN_BOUND);
            home.jobs.measured += 1;
            home.wait_micros += u128::from(wait.as_micros());
            home.slowdown +=
                ((wait + runtime).as_micros() as f64 / bounded.as_micros() as f64).max(1.0);
            self.waits.add(wait);
        }
    }

    pub(crate) fn take_records(&mut self) -> Vec<JobRecord> {
        let mut records = self.records.take().unwrap_or_default();
        records.sort_unstable_by_key(|record| record.job);
        records
    }

    pub(crate) fn take_detail(&mut self) -> Option<Detail> {
        let load = self.load.take()?.into_curve();
        let loan = |((lender, borrower), core_s)| Loan { lender, borrower, core_s };
        let mut loans: Vec<Loan> = self.loans.drain().map(loan).collect();
        loans.sort_unstable_by_key(|loan| (loan.lender, loan.borrower));
        Some(Detail { waits: histogram(self.waits.zeros, &self.waits.others), load, loans })
    }

    pub(crate) fn into_metrics(
        mut self,
        world: &World,
        seed: u64,
        (policies, parameters): (ByRole<String>, ByRole<Map<String, Value>>),
        messages: Messages,
        policy_metrics: BTreeMap<String, f64>,
    ) -> Metrics {
        let makespan = self.last_end - self.from;
        let gpus = |site: &Site| site.nodes().iter().map(|node| f64::from(node.gpus)).sum::<f64>();
        let memory = |site: &Site| {
            site.nodes().iter().filter_map(|node| node.memory).map(|m| m.0 as f64).sum::<f64>()
        };
        let share =
            |used: f64, all: f64| (all > 0.0).then(|| ratio(used, all * makespan.as_secs_f64()));
        let has_rental = self.sites.iter().any(|tally| tally.rented.is_some());
        let sites = self.sites.iter().zip(world.sites()).map(|(tally, site)| {
            let mean = |sum| Mean { mean: ratio(sum, tally.jobs.measured as f64) };
            let up = || Usage {
                core_s: site.cores.core_seconds(makespan),
                gpu_s: gpus(site) * makespan.as_secs_f64(),
            };
            let busy = Usage { core_s: tally.busy, gpu_s: tally.gpu_s };
            let rented_core_h =
                has_rental.then(|| tally.rented.unwrap_or_default().core_s / 3600.0);
            SiteMetrics {
                rented_core_h,
                bill: rented_core_h.map(|hours| hours * site.price),
                energy_kwh: site.power.map(|own| own.kwh(tally.rented.unwrap_or_else(up), busy)),
                name: site.name.clone(),
                cores: site.cores.0,
                jobs: tally.jobs,
                wait_s: mean(tally.wait_micros as f64 / 1e6),
                bounded_slowdown: mean(tally.slowdown),
                utilization: ratio(tally.busy, site.cores.core_seconds(makespan)),
                gpu_utilization: share(tally.gpu_s, gpus(site)),
                memory_utilization: share(tally.byte_s, memory(site)),
                cost: tally.cost,
                lent_core_s: tally.lent,
                borrowed_core_s: tally.borrowed,
                imbalance: ratio(tally.lent - tally.borrowed, tally.lent + tally.borrowed),
            }
        });
        let sites: Vec<SiteMetrics> = sites.collect();
        let mut jobs = JobCounts::default();
        sites.iter().for_each(|site| jobs.add(&site.jobs));
        let sum = |part: fn(&SiteTally) -> f64| self.sites.iter().map(part).sum::<f64>();
        Metrics {
            format: Metrics::FORMAT,
            seed,
            policies,
            parameters,
            jobs,
            bounded_slowdown: Mean { mean: ratio(sum(|site| site.slowdown), jobs.measured as f64) },
            utilization: ratio(sum(|site| site.busy), world.cores().core_seconds(makespan)),
            gpu_utilization: share(sum(|site| site.gpu_s), world.sites().iter().map(gpus).sum()),
            memory_utilization: share(
                sum(|site| site.byte_s),
                world.sites().iter().map(memory).sum(),
            ),
            priority: None,
            backfill_order: None,
            predictor: None,
            allocator: None,
            filters: Vec::new(),
            fallbacks: Vec::new(),
            evictions: self.evictions,
            transfers: self.transfers,
            makespan_s: makespan.as_secs_f64(),
            cost: sum(|site| site.cost),
            deadlines: self.deadlines,
            wait_s: self.waits.summary(),
            lock_wait_s: self.lock_waits.summary(),
            fairness: jain_index(&sites),
            messages,
            policy_metrics,
            sites,
        }
    }
}

fn jain_index(sites: &[SiteMetrics]) -> f64 {
    let (mut count, mut sum, mut squares) = (0.0, 0.0, 0.0);
    for site in sites.iter().filter(|site| site.jobs.measured > 0) {
        let slowdown = site.bounded_slowdown.mean;
        count += 1.0;
        sum += slowdown;
        squares += slowdown * slowdown;
    }
    if count == 0.0 { 1.0 } else { (sum * sum / (count * squares)).min(1.0) }
}

fn ratio(numerator: f64, denominator: f64) -> f64 {
    if denominator == 0.0 { 0.0 } else { numerator / denominator }
}
