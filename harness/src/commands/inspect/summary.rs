//! The figures that describe a log. As JSON, they are the result of `inspect`.

use std::collections::BTreeMap;

use gridweave_core::{Cores, Span, Time};
use jiff::Timestamp;
use serde::{Serialize, Serializer};

use super::requests::Requests;
use crate::Error;
use crate::logs::{Kind, Log, LogJob, LogSite};
use crate::scenario::{Basis, choose_sizes};
use crate::stats::percentiles;

#[derive(Debug, Serialize)]
pub(super) struct Summary {
    pub(super) file: String,
    pub(super) kind: Kind,
    pub(super) rows: u64,
    pub(super) steps: u64,
    pub(super) jobs: u64,
    #[serde(serialize_with = "whole_if_it_is")]
    pub(super) core_seconds: f64,
    skipped: BTreeMap<&'static str, u64>,
    pub(super) skipped_rows: Vec<SkippedRows>,
    pub(super) users: u64,
    #[serde(serialize_with = "date")]
    pub(super) first_submit: Option<Timestamp>,
    #[serde(serialize_with = "date")]
    pub(super) last_submit: Option<Timestamp>,
    /// From the first submit time to the last.
    pub(super) span_s: f64,
    pub(super) cores: u64,
    pub(super) cores_from: Option<Source>,
    pub(super) offered_load: Option<f64>,
    pub(super) width: Option<Distribution>,
    pub(super) runtime_s: Option<Distribution>,
    pub(super) recorded_wait_s: Option<Distribution>,
    pub(super) estimates: Estimates,
    pub(super) widths: Vec<WidthClass>,
    pub(super) licenses: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) requests: Option<Requests>,
    pub(super) sites: Vec<SiteSummary>,
}

#[derive(Debug, Serialize)]
pub(super) struct SkippedRows {
    pub(super) reason: &'static str,
    pub(super) count: u64,
    pub(super) first_line: u64,
    pub(super) cause: String,
}

/// Where a number of cores comes from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Source {
    Given,
    Header,
    Peak,
    Load,
    /// The sum of sizes that were chosen in different ways.
    Sites,
}

#[derive(Debug, Serialize)]
pub(super) struct Distribution {
    pub(super) jobs: u64,
    pub(super) mean: f64,
    pub(super) p50: f64,
    pub(super) p95: f64,
    pub(super) p99: f64,
    pub(super) max: f64,
}

#[derive(Debug, Serialize)]
pub(super) struct Estimates {
    /// How many jobs have one.
    pub(super) jobs: u64,
    /// How many of them ran longer.
    pub(super) exceeded: u64,
    /// The median of runtime over estimate.
    pub(super) median_share_used: Option<f64>,
}

/// The jobs whose width is above one power of two and at most the next.
#[derive(Debug, Serialize)]
pub(super) struct WidthClass {
    pub(super) min: u64,
    pub(super) max: u64,
    pub(super) jobs: u64,
    #[serde(serialize_with = "whole_if_it_is")]
    pub(super) core_seconds: f64,
}

#[derive(Debug, Serialize)]
pub(super) struct SiteSummary {
    pub(super) name: String,
    pub(super) jobs: u64,
    #[serde(serialize_with = "whole_if_it_is")]
    pub(super) core_seconds: f64,
    pub(super) widest: u32,
    pub(super) cores: u32,
    pub(super) cores_from: Source,
    pub(super) offered_load: Option<f64>,
    pub(super) mean_recorded_wait_s: Option<f64>,
}

impl Summary {
    /// `given` is the size of the whole machine, if the user knows it.
    pub(super) fn of(log: &Log, given: Option<Cores>) -> Result<Self, Error> {
        let span = log.last_submit() - log.first_submit();
        let sites = sites(log, given, span)?;
        let (cores, cores_from) = match (given, log.header_cores()) {
            (Some(cores), _) => (cores.0.into(), Some(Source::Given)),
            (None, Some(cores)) => (cores.0.into(), Some(Source::Header)),
            (None, None) => {
                let common = |one, other| if one == other { one } else { Source::Sites };
                let source = sites.iter().map(|site| site.cores_from).reduce(common);
                (sites.iter().map(|site| u64::from(site.cores)).sum(), source)
            }
        };
        let core_seconds = sites.iter().fold(0.0, |sum, site| sum + site.core_seconds);
        let date = |time: Time| log.date(time).filter(|_| !sites.is_empty());
        let skipped_rows = log.skipped().iter().map(|rows| SkippedRows {
            reason: rows.reason(),
            count: rows.count(),
            first_line: rows.first_line(),
            cause: rows.cause(),
        });
        let spans = |span: fn(LogJob<'_>) -> Option<Span>| {
            Distribution::of(log.jobs().filter_map(span).map(Span::as_micros).collect(), 1e6)
        };
        Ok(Self {
            file: log.name().into(),
            kind: log.kind(),
            rows: log.rows_read(),
            steps: log.steps(),
            jobs: log.jobs().len() as u64,
            core_seconds,
            skipped: log.skipped().iter().map(|rows| (rows.reason(), rows.count())).collect(),
            skipped_rows: skipped_rows.collect(),
            users: log.user_count() as u64,
            first_submit: date(log.first_submit()),
            last_submit: date(log.last_submit()),
            span_s: span.as_secs_f64(),
            cores,
            cores_from,
            offered_load: offered_load(core_seconds, cores, span),
            width: Distribution::of(log.jobs().map(|job| job.cores().0.into()).collect(), 1.0),
            runtime_s: spans(|job| Some(job.runtime())),
            recorded_wait_s: spans(|job| job.recorded_wait()),
            estimates: Estimates::of(log),
            widths: width_classes(log),
            licenses: log.licenses().map(String::from).collect(),
            requests: Requests::of(log),
            sites,
        })
    }
}

/// The sites, with the names and sizes that a replay would give them.
fn sites(log: &Log, given: Option<Cores>, span: Span) -> Result<Vec<SiteSummary>, Error> {
    let mut waits = vec![(0_u64, 0.0); log.sites().len()];
    for job in log.jobs() {
        if let Some(wait) = job.recorded_wait() {
            let (jobs, total) = &mut waits[job.site()];
            (*jobs, *total) = (*jobs + 1, *total + wait.as_secs_f64());
        }
    }
    let sizes = choose_sizes(std::slice::from_ref(log))?;
    let by_name: BTreeMap<_, _> = sizes.iter().map(|size| (size.name.as_str(), size)).collect();
    let summarize = |(index, (site, (waited, total))): (usize, (&LogSite, (u64, f64)))| {
        // The jobs of no site take the file's name, which one of its sites may have too.
        let named = site.name().and_then(|name| by_name.get(name).copied());
        let size = named.unwrap_or(&sizes[index.min(sizes.len() - 1)]);
        let (cores, cores_from) = match (given.filter(|_| sizes.len() == 1), size.basis) {
            (Some(cores), _) => (cores, Source::Given),
            (None, Basis::Header | Basis::Share) => (size.cores, Source::Header),
            (None, Basis::Peak) => (size.cores, Source::Peak),
            (None, Basis::Load) => (size.cores, Source::Load),
        };
        SiteSummary {
            name: size.name.clone(),
            jobs: site.jobs(),
            core_seconds: site.core_seconds(),
            widest: site.widest().0,
            cores: cores.0,
            cores_from,
            offered_load: offered_load(site.core_seconds(), cores.0.into(), span),
            mean_recorded_wait_s: (waited > 0).then(|| total / waited as f64),
        }
    };
    Ok(log.sites().iter().zip(waits).enumerate().map(summarize).collect())
}

fn offered_load(core_seconds: f64, cores: u64, span: Span) -> Option<f64> {
    (!span.is_zero()).then(|| core_seconds / (cores as f64 * span.as_secs_f64()))
}

impl Distribution {
    /// Of `values`, of which `per_unit` make one unit of the result.
    fn of(mut values: Vec<u64>, per_unit: f64) -> Option<Self> {
        let count = Some(values.len()).filter(|&count| count > 0)?;
        let total: u128 = values.iter().map(|&value| u128::from(value)).sum();
        let [p50, p95, p99, max] = percentiles(&mut values).map(|value| value as f64 / per_unit);
        let mean = total as f64 / per_unit / count as f64;
        Some(Self { jobs: count as u64, mean, p50, p95, p99, max })
    }
}

impl Estimates {
    fn of(log: &Log) -> Self {
        let share_used = |job: LogJob<'_>| {
            Some(job.runtime().as_secs_f64() / job.recorded_estimate()?.as_secs_f64())
        };
        let mut shares: Vec<_> = log.jobs().filter_map(share_used).collect();
        let count = shares.len();
        Self {
            jobs: count as u64,
            exceeded: shares.iter().filter(|&&share| share > 1.0).count() as u64,
            median_share_used: (count > 0)
                .then(|| *shares.select_nth_unstable_by((count - 1) / 2, f64::total_cmp).1),
        }
    }
}

fn width_classes(log: &Log) -> Vec<WidthClass> {
    let empty = |power| {
        let max = 1_u64 << power;
        WidthClass { min: max / 2 + 1, max, jobs: 0, core_seconds: 0.0 }
    };
    let mut classes: Vec<_> = (0..=u32::BITS).map(empty).collect();
    for job in log.jobs() {
        let class = &mut classes[u64::from(job.cores().0).next_power_of_two().ilog2() as usize];
        class.jobs += 1;
        class.core_seconds += job.cores().core_seconds(job.runtime());
    }
    classes.retain(|class| class.jobs > 0);
    classes
}

/// Writes `1307` and not `1307.0`, so that a script may read it as a count.
fn whole_if_it_is<S: Serializer>(value: &f64, serializer: S) -> Result<S::Ok, S::Error> {
    crate::input::json_number(*value).serialize(serializer)
}

fn date<S: Serializer>(date: &Option<Timestamp>, serializer: S) -> Result<S::Ok, S::Error> {
    date.map(|date| date.to_string()).serialize(serializer)
}
