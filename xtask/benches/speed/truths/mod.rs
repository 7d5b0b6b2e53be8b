//! Calibrates on the logs of clusters whose rules are known, and holds its what-ifs against the true ones.

mod list;
mod logs;

use std::fs;
use std::path::Path;

use serde_json::Value;

use self::list::{SEEN, Truth, UNSEEN};
use self::logs::{CORES, Form, SITES};
use crate::markdown::{header, row};
use crate::measure::{Result, gridweave};

/// A prediction this many points off is right.
const NEAR: f64 = 10.0;

/// Recorded runs of a real Slurm, each a folder of the harness's tests with its cores. They stand side by
/// side as two sites, and their truth is the replay with their files.
const REAL: (&str, [(&str, u32); 2]) =
    ("Two real Slurm clusters, with their files hidden", [("resources", 136), ("priorities", 64)]);

/// Only the truths with one of the `asked` words in their names run, if there are any.
pub(crate) fn run(asked: &[String]) -> Result {
    let is_asked = |name: &str| asked.is_empty() || asked.iter().any(|word| name.contains(word));
    for (title, truths, has_real) in
        [("Seen while the method was made", SEEN, true), ("Written afterwards", UNSEEN, false)]
    {
        println!("\n{title}: true / predicted (stated range)");
        header(&["The truth", "Unexplained", "20% more cores", "15% more load", "Sharing"], &[0]);
        let mut scores = Vec::new();
        for truth in truths.iter().filter(|truth| is_asked(truth.name)) {
            scores.push(judge(truth.name, 2 * CORES, |folder| simulated(truth, folder))?);
        }
        if has_real && is_asked(REAL.0) {
            scores.push(judge(REAL.0, REAL.1.iter().map(|site| site.1).sum(), recorded)?);
        }
        let [near, within] = [0, 1].map(|kind| scores.iter().filter(|score| score[kind]).count());
        println!(
            "\nOf {}, all three predictions are within {NEAR} points for {near}, and all three truths in range for {within}.",
            scores.len()
        );
    }
    Ok(())
}

/// Writes `truth.toml` and the logs of its run. Gives the flags that name those logs and the declared sizes.
fn simulated(truth: &Truth, folder: &Path) -> Result<Vec<String>> {
    let (jobs, period_s) = logs::jobs(truth)?;
    let mut file = csv::Writer::from_path(folder.join("jobs.csv"))?;
    jobs.iter().try_for_each(|job| file.serialize(job))?;
    file.flush()?;
    let sites = SITES
        .iter()
        .zip(truth.sites)
        .map(|(name, keys)| format!("[[site]]\nname = '{name}'\n{keys}\n"));
    let mut scenario =
        format!("workload = [{{ trace = 'jobs.csv' }}]\n{}", String::from_iter(sites));
    for percent in 0..100 {
        let time = format!("{:.0}s", period_s * f64::from(percent) / 100.0);
        scenario = scenario.replace(&format!("{{{percent}}}"), &time);
    }
    fs::write(folder.join("truth.toml"), scenario)?;
    let path = |name: &str| folder.join(name).display().to_string();
    gridweave(&["run", &path("truth.toml"), "--scheduler=local", "--jobs-out", &path("run.csv")])?;
    let started: Vec<_> =
        csv::Reader::from_path(path("run.csv"))?.deserialize().collect::<csv::Result<_>>()?;
    let ending = match truth.form {
        Form::Csv => "csv",
        Form::Swf => "swf",
        Form::Sacct => "txt",
    };
    let mut flags = vec![format!("--cores={CORES}")];
    for site in SITES {
        let file = path(&format!("{site}.{ending}"));
        fs::write(&file, logs::log(truth, site, &jobs, &started)?)?;
        flags.push(format!("--trace={file}"));
    }
    Ok(flags)
}

/// As [`simulated`], for the real Slurm.
fn recorded(folder: &Path) -> Result<Vec<String>> {
    let cases = Path::new(env!("CARGO_MANIFEST_DIR")).join("../harness/tests/it/cluster/cases");
    let mut scenario = String::from("clock = 'own'\n");
    let mut flags = vec!["--clock=own".into(), format!("--cores={},{}", REAL.1[0].1, REAL.1[1].1)];
    for (name, _) in REAL.1 {
        let (cluster, log) = (cases.join(name), cases.join(name).join("sacct.txt"));
        scenario += &format!(
            "[[site]]\nname = '{name}'\ncluster = {cluster:?}\n[[workload]]\ntrace = {log:?}\nsite = '{name}'\n"
        );
        flags.push(format!("--trace={}", log.display()));
    }
    fs::write(folder.join("truth.toml"), scenario)?;
    Ok(flags)
}

/// Prints a truth's row. Tells whether every prediction is near, and whether every truth is in its range.
fn judge(
    name: &str,
    cores: u32,
    prepare: impl Fn(&Path) -> Result<Vec<String>>,
) -> Result<[bool; 2]> {
    let folder = tempfile::tempdir()?;
    let [truth, fitted] =
        ["truth.toml", "fitted.toml"].map(|file| folder.path().join(file).display().to_string());
    let logs = prepare(folder.path())?;
    let command = ["calibrate", "--format=json", "--out", &fitted]
        .into_iter()
        .chain(logs.iter().map(String::as_str));
    let fit: Value = gridweave(&Vec::from_iter(command))?.printed()?;
    let number = |value: &Value| value.as_f64().ok_or("a figure is missing");
    let compare = |scenario: &str, flags: &[&str]| -> Result<Value> {
        gridweave(&[&["compare", scenario, "--format=json"], flags].concat())?.printed()
    };
    // On the jobs that their home can run.
    let wait_s = |results: &Value| number(&results["ranking"][0]["same_jobs"]["wait_s"]["mean"]);
    let today_s = |scenario| -> Result<f64> {
        let results: Value =
            gridweave(&["run", scenario, "--scheduler=local", "--format=json"])?.printed()?;
        Ok(number(&results["wait_s"]["mean"])?)
    };
    let (true_today_s, today_s) = (today_s(&truth)?, today_s(&fitted)?);
    let more_cores = format!("--sweep=extra_cores={}", cores / 5);
    let what_ifs = [
        &["--scheduler=local", &more_cores][..],
        &["--scheduler=local", "--sweep=load=1.15"],
        &["--scheduler=least-wait"],
    ];
    let mut cells =
        vec![name.to_owned(), format!("{:.0}%", 100.0 * number(&fit["unexplained_share"])?)];
    let [mut is_near, mut is_within] = [true; 2];
    for flags in what_ifs {
        let (real, model) = (compare(&truth, flags)?, compare(&fitted, flags)?);
        let (real, predicted) =
            (points(wait_s(&real)? / true_today_s), points(wait_s(&model)? / today_s));
        let [low, high] = [0, 1].map(|end| {
            number(&model["ranges"][0]["range"][end]).map(|change| points(1.0 + change))
        });
        let (low, high) = (low?, high?);
        is_near &= (real - predicted).abs() <= NEAR;
        is_within &= (low..=high).contains(&real);
        cells.push(format!("{real:+.0} / {predicted:+.0} ({low:+.0} to {high:+.0})"));
    }
    row(&cells);
    Ok([is_near, is_within])
}

/// The change from one wait to `ratio` times that, as a percentage of the longer of the two.
fn points(ratio: f64) -> f64 {
    100.0 * (ratio - 1.0) / ratio.max(1.0)
}
