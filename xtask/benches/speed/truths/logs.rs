//! Real jobs for a known truth, and the logs that its sites would have kept.

use std::fmt::Write;
use std::io::Read;

use serde::{Deserialize, Serialize};

use super::list::Truth;
use crate::measure::{Result, traces};

pub(super) const SITES: [&str; 2] = ["north", "south"];
pub(super) const CORES: u32 = 128;

/// How many jobs each site has, and the widest that is taken.
const JOBS: usize = 4000;
const WIDEST: u32 = 48;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    Csv,
    Swf,
    Sacct,
}

/// A row of a job file. Its id is its place in that file.
#[derive(Serialize)]
pub(super) struct Job {
    job_id: usize,
    site: &'static str,
    submit: u64,
    runtime: u64,
    estimate: u64,
    cores: u32,
    user: u64,
    partition: &'static str,
}

/// A row of `--jobs-out`.
#[derive(Deserialize)]
pub(super) struct Started {
    job_id: usize,
    waiting_time: f64,
}

/// The jobs of both sites, which come over one period, and the seconds of that period.
///
/// They are consecutive jobs of a real log. Submissions are spread to give the first site its load, and the
/// second site's runtimes are scaled to give it its own.
pub(super) fn jobs(truth: &Truth) -> Result<(Vec<Job>, f64)> {
    let (file, mut text) = (std::fs::File::open(traces()?.join(truth.jobs.0))?, String::new());
    flate2::read::GzDecoder::new(file).read_to_string(&mut text)?;
    let row = |line: &str| {
        let fields =
            Vec::from_iter(line.split_whitespace().map_while(|field| field.parse::<f64>().ok()));
        let [_, submit, _, runtime, cores, _, _, _, estimate, _, _, user, ..] = fields[..] else {
            return None;
        };
        (runtime >= 1.0 && (1.0..=WIDEST.into()).contains(&cores)).then_some([
            submit,
            runtime,
            estimate.max(runtime),
            cores,
            user,
        ])
    };
    let mut rows = Vec::from_iter(text.lines().filter_map(row));
    rows.sort_by(|a, b| a[0].total_cmp(&b[0]));
    let rows = rows.get(truth.jobs.1..truth.jobs.1 + 2 * JOBS).ok_or("the log has too few jobs")?;
    let needed_s = |site: usize| {
        let work = rows[site * JOBS..][..JOBS].iter().map(|row| row[1] * row[3]).sum::<f64>();
        work / (f64::from(CORES) * truth.loads[site])
    };
    let (period_s, mut jobs) = (needed_s(0), Vec::new());
    for (site, own) in rows.chunks(JOBS).enumerate() {
        let (first, last, scale) = (own[0][0], own[JOBS - 1][0], period_s / needed_s(site));
        for &[submit, runtime, estimate, cores, user] in own {
            jobs.push(Job {
                job_id: jobs.len(),
                site: SITES[site],
                submit: ((submit - first) / (last - first) * period_s) as u64,
                runtime: (runtime * scale).ceil() as u64,
                estimate: 60 * (estimate * scale / 60.0).ceil() as u64,
                cores: cores as u32,
                user: (user as u64) + 1000 * site as u64,
                partition: if jobs.len() % 3 == 0 { "b" } else { "a" },
            });
        }
    }
    Ok((jobs, period_s))
}

/// One site's log of a run, with the truth's noise, and without its hidden columns.
pub(super) fn log(truth: &Truth, site: &str, jobs: &[Job], started: &[Started]) -> Result<String> {
    let mut text = String::new();
    for (index, Started { job_id, waiting_time }) in started.iter().enumerate() {
        let job = Some(&jobs[*job_id]).filter(|job| job.site == site);
        let Some(&Job { submit, runtime, estimate, cores, user, partition, .. }) = job else {
            continue;
        };
        // Multiples of two irrational numbers fill the unit square evenly.
        let [late, off] = [2.0_f64, 3.0].map(|number| (index as f64 * number.sqrt()).fract());
        let wait = (waiting_time + late * truth.noise.0) as u64;
        let runtime = (runtime as f64 * (1.0 + truth.noise.1 * (2.0 * off - 1.0))).round() as u64;
        let id = job_id + 1;
        let shown = |column: &str| !truth.hidden.contains(&column);
        let (separator, mut cells) = match truth.form {
            Form::Swf => {
                let known =
                    |column, value: u64| if shown(column) { value.cast_signed() } else { -1 };
                let (estimate, user) = (known("estimate", estimate), known("user", user));
                let partition = known("partition", if partition == "a" { 1 } else { 2 });
                writeln!(
                    text,
                    "{id} {submit} {wait} {runtime} {cores} -1 -1 {cores} {estimate} -1 1 {user} -1 -1 -1 {partition} -1 -1"
                )?;
                continue;
            }
            Form::Csv => (
                ",",
                vec![
                    ("job_id", id as u64),
                    ("submit", submit),
                    ("wait", wait),
                    ("runtime", runtime),
                    ("cores", cores.into()),
                    ("estimate", estimate),
                ],
            ),
            Form::Sacct => {
                let [submit, start, end] =
                    [0, wait, wait + runtime].map(|after| 1_700_000_000 + submit + after);
                (
                    "|",
                    vec![
                        ("JobID", id as u64),
                        ("Submit", submit),
                        ("Start", start),
                        ("End", end),
                        ("NCPUS", cores.into()),
                        ("TimelimitRaw", estimate / 60),
                    ],
                )
            }
        };
        cells.truncate(cells.len() - usize::from(!shown("estimate")));
        let names = [("User", format!("u{user}")), ("Partition", partition.into())];
        let names = names.into_iter().filter(|(column, _)| shown(&column.to_lowercase()));
        let (header, row): (Vec<_>, Vec<_>) = cells
            .into_iter()
            .map(|(column, value)| (column, value.to_string()))
            .chain(names)
            .unzip();
        if text.is_empty() {
            writeln!(text, "{}", header.join(separator))?;
        }
        writeln!(text, "{}", row.join(separator))?;
    }
    Ok(text)
}
