//! Fits a model to each log's first half, and compares it with the waits of the second.

use std::path::Path;

use serde::Deserialize;
use statrs::statistics::Statistics;

use crate::markdown::{header, row, whole};
use crate::measure::{Result, check_names, gridweave, traces};

/// A name, a file, and its cores unless the log or its scenario gives the sites.
type Log = (&'static str, &'static str, Option<u32>);

const LOGS: [Log; 7] = [
    ("MetaCentrum", "metacentrum.toml", None),
    ("HPC2N", "swf/HPC2N-2002-2.1-cln.swf.gz", Some(240)),
    ("COARE", "swf/COARE-Saliksik-2020.swf.gz", Some(1728)),
    ("ub-micro", "ub-micro/sacct.txt", Some(120)),
    ("Theta", "csv/theta-2023.csv.gz", Some(4392 * 64)),
    ("Philly", "csv/philly-2017.csv.gz", None),
    ("PBS-fairshare", "swf/PBS-fairshare-easy.swf.gz", Some(4)),
];

/// No choice in the method was made with these in view. They run only when they are named.
const HELD_OUT: [Log; 1] = [("RICC", "swf/RICC-2010-2.swf.gz", Some(8192))];

pub(crate) fn run(asked: &[String]) -> Result {
    let all = [&LOGS[..], &HELD_OUT].concat();
    check_names("logs", asked, &Vec::from_iter(all.iter().map(|(name, ..)| *name)))?;
    let is_chosen = |log: &&Log| match asked {
        [] => LOGS.contains(log),
        names => names.iter().any(|name| name == log.0),
    };
    let folder = tempfile::tempdir()?;
    header(&["Log", "Recorded", "Unfitted", "Fitted", "Off by", "Time to fit"], &[0]);
    let factors = all.iter().filter(is_chosen).map(|log| judge(log, folder.path()));
    let (before, after): (Vec<f64>, Vec<f64>) = factors.collect::<Result<_>>()?;
    let (before, after) = (before.geometric_mean(), after.geometric_mean());
    println!("\nAs a geometric mean, off by {before:.2} unfitted and by {after:.2} fitted.");
    Ok(())
}

/// Prints the log's row, and gives by what factors the unfitted and the fitted model are off.
fn judge(&(name, file, cores): &Log, folder: &Path) -> Result<(f64, f64)> {
    let flag = if file.ends_with(".toml") { "" } else { "--trace=" };
    let path = format!("{flag}{}", traces()?.join(file).display());
    let size = cores.map(|cores| format!("--cores={cores}"));
    let given = Vec::from_iter([&path].into_iter().chain(&size).map(String::as_str));
    let unfitted = replay(&given, folder)?;
    let middle = unfitted.get(unfitted.len() / 2).ok_or("the log records no waits")?.submit;

    let model = folder.join(format!("{name}.toml")).display().to_string();
    let until = format!("--until={middle:.0}s");
    let fitting = gridweave(&[&["calibrate", &until, "--out", &model], &given[..]].concat())?;
    let fitted = replay(&[&model], folder)?;

    let later_mean = |jobs: &[Job], wait: fn(&Job) -> Option<f64>| {
        jobs.iter().filter(|job| job.submit >= middle).filter_map(wait).mean()
    };
    let recorded = later_mean(&unfitted, |job| job.recorded_wait);
    let [before, after] = [&unfitted, &fitted].map(|jobs| later_mean(jobs, |job| job.waiting_time));
    let off = |wait: f64| f64::max(wait / recorded, recorded / wait.max(1.0));
    let (factor, time) = (format!("{:.2}", off(after)), format!("{:.0} s", fitting.wall_s));
    row(&[name, &whole(recorded), &whole(before), &whole(after), &factor, &time]);
    Ok((off(before), off(after)))
}

/// A row of `--jobs-out`.
#[derive(Deserialize)]
struct Job {
    #[serde(rename = "submission_time")]
    submit: f64,
    recorded_wait: Option<f64>,
    waiting_time: Option<f64>,
}

/// The jobs that have both a recorded and a simulated wait, in order of submission.
fn replay(scenario: &[&str], folder: &Path) -> Result<Vec<Job>> {
    let file = folder.join("jobs.csv").display().to_string();
    gridweave(&[&["run", "--jobs-out", &file], scenario].concat())?;
    let jobs: csv::Result<Vec<Job>> = csv::Reader::from_path(file)?.deserialize().collect();
    let mut jobs = jobs?;
    jobs.retain(|job| job.recorded_wait.is_some() && job.waiting_time.is_some());
    jobs.sort_by(|a, b| a.submit.total_cmp(&b.submit));
    Ok(jobs)
}
