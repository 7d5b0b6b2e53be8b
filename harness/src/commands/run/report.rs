//! The results of a run, as text, as JSON and as a table.

use gridweave_core::{JobCounts, Metrics, Policies, Role, SiteMetrics, Waits, World};
use serde::Serialize;

use super::story::Story;
use crate::output::{Cell, Table, count, duration, plural, printable};
use crate::render::causes;
use crate::render::comparison::conclusion::ties;
use crate::render::report::Report;
use crate::runs::causes::Causes;
use crate::runs::jobs_file;
use crate::runs::schedule::Schedule;
use crate::scenario::{RunResults, Scenario};

/// The most sites that a terminal is shown.
const SHOWN_SITES: usize = 30;

/// One run.
#[derive(Serialize)]
pub struct RunReport {
    #[serde(flatten)]
    pub(super) results: RunResults,
    #[serde(flatten)]
    pub(super) causes: Option<Causes>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) story: Option<Story>,
    #[serde(rename = "trace", skip_serializing_if = "Option::is_none")]
    pub(super) messages: Option<Table>,
    #[serde(skip)]
    pub(super) scenario: Scenario,
    #[serde(skip)]
    pub(super) policies: Policies,
    #[serde(skip)]
    pub(super) world: World,
    #[serde(skip)]
    pub(super) schedule: Schedule,
    #[serde(skip)]
    pub(super) every_attempt: bool,
}

impl RunReport {
    /// Each job in the columns of `--jobs-out`, if the request kept them.
    pub fn jobs(&self) -> impl Iterator<Item = impl Serialize> {
        jobs_file::rows(&self.scenario, &self.world, &self.schedule, self.every_attempt, |text| {
            text.into()
        })
    }
}

/// A story or the messages take the place of the figures.
impl Report for RunReport {
    fn text(&self) -> String {
        match (&self.story, &self.messages) {
            (Some(story), _) => story.to_string(),
            (None, Some(messages)) => messages.to_string(),
            (None, None) => {
                let facts =
                    setting(self).into_iter().chain(figures(&self.results, self.causes.as_ref()));
                let facts = facts.map(|(name, fact)| format!("{name:<18}{}\n", printable(&fact)));
                let causes = self.causes.as_ref().map(causes::tables).unwrap_or_default();
                format!("{}\n{}{causes}", String::from_iter(facts), sites(&self.results))
            }
        }
    }

    fn document(&self) -> impl Serialize {
        self
    }

    fn table(&self) -> Option<Table> {
        let steps = self.story.as_ref().map(|story| &story.steps);
        let figures = || self.causes.as_ref().map_or_else(|| rows(&self.results), causes::rows);
        Some(steps.or(self.messages.as_ref()).map_or_else(figures, Table::clone))
    }
}

fn setting(report: &RunReport) -> Vec<(&'static str, String)> {
    let RunReport { scenario, policies, world, results, .. } = report;
    let mut about = format!("{}, seed {}", scenario.name(), results.metrics.seed);
    if results.load_factor != 1.0 {
        about += &format!(", load factor {}", results.load_factor);
    }
    if let Some(shake) = scenario.spec().shake.filter(|_| scenario.is_shaken()) {
        about += &format!(", shaken by up to {shake}");
    }
    let used = Scenario::policies_in_words(policies, world);
    let (sites, cores) =
        (count(world.sites().len() as u64), plural(world.cores().0 as usize, "core"));
    let nodes = || world.sites().iter().flat_map(|site| site.nodes());
    let gpus = nodes().map(|node| u64::from(node.gpus)).sum();
    let hardware = parts([(nodes().count() as u64, "nodes"), (gpus, "GPUs")]);
    vec![
        ("Scenario", about),
        ("Policies", used.join(", ")),
        ("Sites", format!("{sites}, with {cores}{hardware}")),
    ]
}

fn figures(results: &RunResults, causes: Option<&Causes>) -> Vec<(&'static str, String)> {
    let metrics = &results.metrics;
    let Metrics { jobs, messages, deadlines, .. } = metrics;
    let mut facts = vec![("Jobs", outcomes(jobs)), ("Wait", waits(&metrics.wait_s))];
    facts.extend(causes.map(|own| ("Causes", causes::in_words(&own.all))));
    facts.extend(ties(results.tied_jobs).map(|sentence| ("Ties", sentence)));
    if let Some(recorded) = &results.recorded_wait_s {
        let (mean, jobs) = (seconds(recorded.mean), count(recorded.jobs));
        let advice = match &*metrics.policies.scheduler {
            "local" => "",
            _ => "; compare it with the scheduler `local`",
        };
        facts.push(("Recorded wait", format!("mean {mean} over {jobs} jobs of the log{advice}")));
    }
    if metrics.lock_wait_s.max > 0.0 {
        facts.push(("Lock wait", waits(&metrics.lock_wait_s)));
    }
    let others = [(metrics.gpu_utilization, "GPUs"), (metrics.memory_utilization, "memory")];
    let others = others.map(|(share, what)| Some(format!(", {what} {}", Cell::percent(share?))));
    let others: String = others.into_iter().flatten().collect();
    facts.extend([
        ("Bounded slowdown", Cell::fixed(metrics.bounded_slowdown.mean, 2).to_string()),
        (
            "Utilization",
            format!(
                "{} over {}{others}",
                Cell::percent(metrics.utilization),
                duration(metrics.makespan_s)
            ),
        ),
        ("Cost", Cell::fixed(metrics.cost, 2).to_string()),
    ]);
    let total = |part: fn(&SiteMetrics) -> Option<f64>| {
        metrics.sites.iter().filter_map(part).reduce(|sum, own| sum + own)
    };
    if let Some((hours, bill)) = total(|site| site.rented_core_h).zip(total(|site| site.bill)) {
        let (hours, bill) = (Cell::fixed(hours, 1), Cell::fixed(bill, 2));
        facts.push(("Rented", format!("{hours} core-hours, for a bill of {bill}")));
    }
    let energy = total(|site| site.energy_kwh);
    facts.extend(energy.map(|kwh| ("Energy", format!("{} kWh", Cell::fixed(kwh, 1)))));
    if let Some(evictions) = metrics.evictions {
        let lost = Cell::fixed(evictions.lost_core_s / 3600.0, 1);
        facts.push((
            "Evictions",
            format!("{}, which lost {lost} core-hours", count(evictions.count)),
        ));
    }
    if deadlines.jobs > 0 {
        facts.push((
            "Deadlines",
            format!("{} of {} missed", count(deadlines.missed), count(deadlines.jobs)),
        ));
    }
    let by_role =
        Role::MESSAGING.into_iter().zip([messages.scheduler, messages.discovery, messages.mutex]);
    let by_role = by_role.map(|(role, sent)| (sent, role.name()));
    facts.push(("Messages", count(messages.total) + &parts(by_role)));
    for (index, (name, &value)) in metrics.policy_metrics.iter().enumerate() {
        let heading = if index == 0 { "Policy metrics" } else { "" };
        facts.push((heading, format!("{name} {}", figure(value))));
    }
    facts
}

fn outcomes(jobs: &JobCounts) -> String {
    let [submitted, completed, rejected, failed] =
        [jobs.submitted, jobs.completed, jobs.rejected, jobs.failed].map(count);
    let of_completed = parts([
        (jobs.remote, "away from home"),
        (jobs.completed - jobs.measured, "in the warm-up"),
    ]);
    let of_rejected = parts([(jobs.unfit, "fit no site")]);
    format!(
        "{submitted} submitted: {completed} completed{of_completed}, {rejected} rejected{of_rejected}, {failed} failed"
    )
}

/// The counts that are not zero, in brackets.
fn parts(counts: impl IntoIterator<Item = (u64, &'static str)>) -> String {
    let counts = counts.into_iter().filter(|&(number, _)| number > 0);
    let parts: Vec<_> = counts.map(|(number, what)| format!("{} {what}", count(number))).collect();
    if parts.is_empty() { String::new() } else { format!(" ({})", parts.join(", ")) }
}

fn waits(waits: &Waits) -> String {
    let [p50, p95, p99, max] = [waits.p50, waits.p95, waits.p99, waits.max].map(duration);
    format!("mean {}, median {p50}, p95 {p95}, p99 {p99}, max {max}", seconds(waits.mean))
}

fn seconds(value: f64) -> String {
    let readable = if value < 120.0 { String::new() } else { format!(" ({})", duration(value)) };
    format!("{} s{readable}", Cell::fixed(value, 2))
}

fn figure(value: f64) -> Cell {
    Cell::fixed(value, if value.fract() == 0.0 { 0 } else { 3 })
}

/// Each site with the mean wait that its log recorded.
fn recorded_sites(results: &RunResults) -> impl Iterator<Item = (&SiteMetrics, Option<f64>)> {
    let recorded = |index: usize| results.recorded_wait_s.as_ref()?.sites[index];
    results.metrics.sites.iter().enumerate().map(move |(index, site)| (site, recorded(index)))
}

fn sites(results: &RunResults) -> String {
    let mut shown: Vec<_> = recorded_sites(results).collect();
    let mut footer = String::new();
    if shown.len() > SHOWN_SITES {
        let total_wait = |site: &SiteMetrics| site.wait_s.mean * site.jobs.measured as f64;
        shown.sort_by(|a, b| total_wait(b.0).total_cmp(&total_wait(a.0)));
        footer = format!(
            "\nThese are the {SHOWN_SITES} sites whose jobs waited most in all. `--format csv` has all {}.",
            count(shown.len() as u64)
        );
        shown.truncate(SHOWN_SITES);
    }
    let Metrics { gpu_utilization: gpus, memory_utilization: memory, .. } = results.metrics;
    let has_recorded = results.recorded_wait_s.is_some();
    let wait = |site: &SiteMetrics| (site.jobs.measured > 0).then_some(site.wait_s.mean);
    let table = Table::of(shown)
        .column("site", |(site, _)| &site.name)
        .column("cores", |(site, _)| site.cores)
        .column("jobs", |(site, _)| site.jobs.submitted)
        .column("mean wait", |(site, _)| wait(site).map(Cell::duration))
        .column_if(has_recorded, "recorded", |(_, wait)| wait.map(Cell::duration))
        .column("utilization", |(site, _)| Cell::percent(site.utilization))
        .column_if(gpus.is_some(), "GPU use", |(site, _)| site.gpu_utilization.map(Cell::percent))
        .column_if(memory.is_some(), "memory use", |(site, _)| {
            site.memory_utilization.map(Cell::percent)
        })
        .column("lent core-h", |(site, _)| Cell::core_hours(site.lent_core_s))
        .column("borrowed core-h", |(site, _)| Cell::core_hours(site.borrowed_core_s));
    format!("{}{footer}", table.finish())
}

/// A row for each site, with exact numbers.
fn rows(results: &RunResults) -> Table {
    let Metrics { gpu_utilization, memory_utilization, .. } = results.metrics;
    let has_nodes = gpu_utilization.or(memory_utilization).is_some();
    let sites = &results.metrics.sites;
    let has_rental = sites.iter().any(|site| site.rented_core_h.is_some());
    let has_power = sites.iter().any(|site| site.energy_kwh.is_some());
    Table::of(recorded_sites(results))
        .column("site", |(site, _)| &site.name)
        .column("cores", |(site, _)| site.cores)
        .column("submitted", |(site, _)| site.jobs.submitted)
        .column("completed", |(site, _)| site.jobs.completed)
        .column("rejected", |(site, _)| site.jobs.rejected)
        .column("failed", |(site, _)| site.jobs.failed)
        .column("mean_wait_s", |(site, _)| figure(site.wait_s.mean))
        .column("bounded_slowdown", |(site, _)| figure(site.bounded_slowdown.mean))
        .column("utilization", |(site, _)| figure(site.utilization))
        .column("cost", |(site, _)| figure(site.cost))
        .column("lent_core_s", |(site, _)| figure(site.lent_core_s))
        .column("borrowed_core_s", |(site, _)| figure(site.borrowed_core_s))
        .column("recorded_wait_s", |(_, wait)| wait.map(figure))
        .column_if(has_nodes, "gpu_utilization", |(site, _)| site.gpu_utilization.map(figure))
        .column_if(has_nodes, "memory_utilization", |(site, _)| site.memory_utilization.map(figure))
        .column_if(has_rental, "rented_core_h", |(site, _)| site.rented_core_h.map(figure))
        .column_if(has_rental, "bill", |(site, _)| site.bill.map(figure))
        .column_if(has_power, "energy_kwh", |(site, _)| site.energy_kwh.map(figure))
        .finish()
}
