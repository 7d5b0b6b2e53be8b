//! Fits a model to each log's first half, and compares it with the waits of the second.

use std::path::Path;

use serde::Deserialize;
use serde_json::Value;
use statrs::statistics::{Data, OrderStatistics, RankTieBreaker, Statistics};

use crate::markdown::{header, row, whole};
use crate::measure::{Result, check_names, gridweave, traces};

/// A name, a file, and its cores unless the log or its scenario gives the sites.
type Log = (&'static str, &'static str, Option<u32>);

const LOGS: [Log; 10] = [
    ("MetaCentrum", "metacentrum.toml", None),
    ("HPC2N", "swf/HPC2N-2002-2.1-cln.swf.gz", Some(240)),
    ("COARE", "swf/COARE-Saliksik-2020.swf.gz", Some(1728)),
    ("ub-micro", "ub-micro/sacct.txt", Some(120)),
    ("Theta", "csv/theta-2023.csv.gz", Some(4392 * 64)),
    ("PBS-fairshare", "swf/PBS-fairshare-easy.swf.gz", Some(4)),
    ("RICC", "swf/RICC-2010-2.swf.gz", Some(8192)),
    ("Philly", "csv/philly-2017.csv.gz", None),
    ("Torque", "pbs/torque-2016.log.gz", None),
    ("XDMoD", "sacct/xdmod-pozidriv.log.gz", None),
];

/// Nothing tells the sizes of their sites, so they are left out of the mean.
const SIZELESS: [&str; 3] = ["Philly", "Torque", "XDMoD"];

pub(crate) fn run(asked: &[String]) -> Result {
    check_names("logs", asked, &LOGS.map(|(name, ..)| name))?;
    let folder = tempfile::tempdir()?;
    let titles = [
        "Log",
        "Recorded",
        "Unfitted",
        "Fitted",
        "Off by",
        "Rank correlation, unfitted",
        "Fitted",
        "Unexplained",
        "CPU time",
    ];
    header(&titles, &[0]);
    let (mut before, mut after) = (Vec::new(), Vec::new());
    for log in LOGS.iter().filter(|log| asked.is_empty() || asked.iter().any(|name| name == log.0))
    {
        let factors = Some(judge(log, folder.path())?).filter(|_| !SIZELESS.contains(&log.0));
        before.extend(factors.map(|own| own.0));
        after.extend(factors.map(|own| own.1));
    }
    if !after.is_empty() {
        let (before, after) = (before.geometric_mean(), after.geometric_mean());
        println!(
            "\nAs a geometric mean over known sizes, off by {before:.2} unfitted and by {after:.2} fitted."
        );
    }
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
    let fitting = gridweave(
        &[&["calibrate", &until, "--format=json", "--out", &model], &given[..]].concat(),
    )?;
    let unexplained =
        fitting.printed::<Value>()?["unexplained_share"].as_f64().ok_or("no share is given")?;
    let fitted = replay(&[&model], folder)?;

    let later = |jobs: &[Job], wait: fn(&Job) -> Option<f64>| {
        Vec::from_iter(jobs.iter().filter(|job| job.submit >= middle).filter_map(wait))
    };
    let [before, after] = [&unfitted, &fitted].map(|jobs| {
        let (recorded, simulated) =
            (later(jobs, |job| job.recorded_wait), later(jobs, |job| job.waiting_time));
        let means = [&recorded, &simulated].map(|waits| waits.mean());
        let [a, b] =
            [recorded, simulated].map(|waits| Data::new(waits).ranks(RankTieBreaker::Average));
        let correlation = (&a).covariance(&b) / ((&a).std_dev() * (&b).std_dev());
        (means, f64::max(means[1] / means[0], means[0] / means[1].max(1.0)), correlation)
    });
    row(&[
        name.into(),
        whole(before.0[0]),
        whole(before.0[1]),
        whole(after.0[1]),
        format!("{:.2}", after.1),
        format!("{:.3}", before.2),
        format!("{:.3}", after.2),
        format!("{:.0}%", 100.0 * unexplained),
        format!("{:.0} s", fitting.cpu_s),
    ]);
    Ok((before.1, after.1))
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
