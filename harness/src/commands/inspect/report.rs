//! A log's summary as text, as JSON and as a table.

use serde::Serialize;
use serde_json::json;

use super::summary::{Distribution, Source, Summary};
use crate::Error;
use crate::logs::Log;
use crate::output::{Cell, Table, count, duration, plural, printable, row};
use crate::render::report::{Report, versioned};

/// How many sites and licenses the text shows.
const SHOWN: usize = 20;

/// A log, and the figures that describe it.
#[derive(Debug)]
pub struct LogReport {
    pub(super) log: Log,
    pub(super) summary: Summary,
}

impl LogReport {
    /// The log, unless it has no job.
    pub fn into_log(self) -> Result<Log, Error> {
        self.log.with_jobs()
    }
}

impl Report for LogReport {
    fn text(&self) -> String {
        let log = &self.summary;
        let mut parts = vec![facts(log)];
        if log.jobs > 0 {
            parts.extend([distributions(log).to_string(), widths(log).to_string(), sites(log)]);
        }
        if !log.skipped_rows.is_empty() {
            parts.push(skipped(log).to_string());
        }
        parts.join("\n\n")
    }

    fn document(&self) -> impl Serialize {
        versioned(json!({}), &self.summary)
    }

    fn table(&self) -> Option<Table> {
        Some(site_records(&self.summary))
    }
}

fn facts(log: &Summary) -> String {
    let steps = match log.steps {
        0 => String::new(),
        steps => format!(" (and {})", plural(steps as usize, "job step")),
    };
    let mut facts = vec![
        ("Log", format!("{} ({})", log.file, log.kind)),
        ("Jobs", format!("{} of {}{steps}", count(log.jobs), plural(log.rows as usize, "row"))),
    ];
    if log.jobs > 0 {
        let hours = Cell::fixed(log.core_seconds / 3600.0, 1);
        let seconds = Cell::fixed(log.core_seconds, 0);
        facts.extend([
            ("Submitted", period(log)),
            ("Work", format!("{hours} core-hours ({seconds} core-seconds)")),
            ("Offered load", offered_load(log)),
            ("Estimates", estimates(log)),
        ]);
    }
    if log.users > 0 {
        facts.push(("Users", count(log.users)));
    }
    facts.extend(log.requests.iter().flat_map(|requests| requests.facts()));
    if !log.licenses.is_empty() {
        let more = if log.licenses.len() > SHOWN { ", ..." } else { "" };
        let names = log.licenses[..log.licenses.len().min(SHOWN)].join(", ");
        facts.push(("Licenses", format!("{names}{more} (`--locks` makes locks of them)")));
    }
    let lines = facts.iter().map(|(name, fact)| format!("{name:14}{}", printable(fact)));
    lines.collect::<Vec<_>>().join("\n")
}

fn period(log: &Summary) -> String {
    let span = duration(log.span_s);
    match [log.first_submit, log.last_submit].map(|date| Some(date?.strftime("%F %T"))) {
        [Some(first), Some(last)] => format!("over {span}, from {first} to {last} UTC"),
        _ => format!("over {span}"),
    }
}

fn offered_load(log: &Summary) -> String {
    let cores = plural(log.cores as usize, "core");
    match log.offered_load.map(Cell::percent).zip(log.cores_from) {
        Some((load, source)) => format!("{load} of {cores} ({})", words(source)),
        None => "unknown, as all jobs are submitted at once".into(),
    }
}

fn estimates(log: &Summary) -> String {
    let Some(share) = log.estimates.median_share_used else { return "none".into() };
    format!(
        "for {}; the median job uses {} of its estimate, and {} ran longer",
        plural(log.estimates.jobs as usize, "job"),
        Cell::percent(share),
        count(log.estimates.exceeded)
    )
}

fn distributions(log: &Summary) -> Table {
    let mut table = Table::new(["", "jobs", "mean", "p50", "p95", "p99", "max"]);
    let mut add = |name: &str, values: &Option<Distribution>, cell: fn(f64) -> Cell| {
        if let &Some(Distribution { jobs, mean, p50, p95, p99, max }) = values {
            table.push([row![name, jobs], [mean, p50, p95, p99, max].map(cell).into()].concat());
        }
    };
    add("cores", &log.width, |cores| Cell::fixed(cores, usize::from(cores.fract() != 0.0)));
    add("runtime", &log.runtime_s, Cell::duration);
    add("recorded wait", &log.recorded_wait_s, Cell::duration);
    table
}

fn widths(log: &Summary) -> Table {
    let mut table = Table::new(["cores", "jobs", "of jobs", "of work"]);
    for class in &log.widths {
        let name = match class.min == class.max {
            true => count(class.max),
            false => format!("{} to {}", count(class.min), count(class.max)),
        };
        let of_jobs = Cell::percent(class.jobs as f64 / log.jobs as f64);
        let of_work = Cell::percent(class.core_seconds / log.core_seconds);
        table.push(row![name, class.jobs, of_jobs, of_work]);
    }
    table
}

fn sites(log: &Summary) -> String {
    let mut sites: Vec<_> = log.sites.iter().collect();
    let mut remark = String::new();
    if sites.len() > SHOWN {
        sites.sort_by(|a, b| b.core_seconds.total_cmp(&a.core_seconds));
        let all = count(sites.len() as u64);
        remark = format!("\nThese are the {SHOWN} busiest of {all} sites; `--format csv` has all.");
    }
    let table = Table::of(sites.into_iter().take(SHOWN))
        .column("site", |site| &site.name)
        .column("jobs", |site| site.jobs)
        .column("widest", |site| site.widest)
        .column("load", |site| site.offered_load.map(Cell::percent))
        .column("recorded wait", |site| site.mean_recorded_wait_s.map(Cell::duration))
        .column("cores", |site| site.cores)
        .column("sized by", |site| words(site.cores_from));
    format!("{}{remark}", table.finish())
}

fn skipped(log: &Summary) -> Table {
    let mut table = Table::new(["skipped rows", "first line", "why"]);
    for rows in &log.skipped_rows {
        table.push(row![rows.count, rows.first_line, &rows.cause]);
    }
    table
}

/// Every site, under the names that JSON has.
fn site_records(log: &Summary) -> Table {
    Table::of(&log.sites)
        .column("site", |site| &site.name)
        .column("jobs", |site| site.jobs)
        .column("core_seconds", |site| Cell::fixed(site.core_seconds, 0))
        .column("widest", |site| site.widest)
        .column("cores", |site| site.cores)
        .column("offered_load", |site| site.offered_load.map(Cell::percent))
        .column("mean_recorded_wait_s", |site| site.mean_recorded_wait_s.map(Cell::duration))
        .finish()
}

fn words(source: Source) -> &'static str {
    match source {
        Source::Given => "--cores",
        Source::Header => "the log's header",
        Source::Peak => "recorded peak use",
        Source::Load => "widest job and 70% load",
        Source::Sites => "the sum of the sites",
    }
}
