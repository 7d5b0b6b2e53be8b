//! Timing calls and whole processes.

use std::fs::File;
use std::io::{BufReader, Seek};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use cpu_time::ProcessTime;
use serde::de::DeserializeOwned;
use wait4::Wait4;

pub(crate) type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// A call's result and its CPU seconds.
pub(crate) fn call<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let start = ProcessTime::now();
    (work(), start.elapsed().as_secs_f64())
}

/// The least CPU seconds of several calls.
pub(crate) fn best_of<T>(runs: u32, work: impl Fn() -> Result<T>) -> Result<f64> {
    (0..runs).try_fold(f64::INFINITY, |best, _| {
        let (result, seconds) = call(&work);
        result.map(|_| best.min(seconds))
    })
}

pub(crate) struct Finished {
    /// It is kept out of memory, since a child's peak memory is never below its parent's.
    stdout: File,
    pub(crate) cpu_s: f64,
    pub(crate) wall_s: f64,
    pub(crate) peak_mb: f64,
}

impl Finished {
    /// What it printed, as JSON.
    pub(crate) fn printed<T: DeserializeOwned>(&self) -> Result<T> {
        Ok(serde_json::from_reader(BufReader::new(&self.stdout))?)
    }
}

pub(crate) fn process(command: &mut Command) -> Result<Finished> {
    let start = Instant::now();
    let (mut stdout, mut stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
    let mut child = command.stdout(stdout.try_clone()?).stderr(stderr.try_clone()?).spawn()?;
    let ended = child.wait4()?;
    if !ended.status.success() {
        stderr.rewind()?;
        return Err(format!("{command:?} failed:\n{}", std::io::read_to_string(stderr)?).into());
    }
    stdout.rewind()?;
    Ok(Finished {
        stdout,
        cpu_s: (ended.rusage.utime + ended.rusage.stime).as_secs_f64(),
        wall_s: start.elapsed().as_secs_f64(),
        peak_mb: ended.rusage.maxrss as f64 / 1e6,
    })
}

/// Runs our command line.
pub(crate) fn gridweave(args: &[&str]) -> Result<Finished> {
    process(Command::new(env!("CARGO_BIN_EXE_xtask")).args(args).env_remove("RUST_LOG"))
}

/// The path of a real log. If there is none, the part that wants it is skipped.
pub(crate) fn trace(name: &str) -> Option<PathBuf> {
    let path = std::env::var_os("GRIDWEAVE_TRACES").map(|folder| Path::new(&folder).join(name));
    let found = path.filter(|path| path.exists());
    if found.is_none() {
        println!("  skipped: set GRIDWEAVE_TRACES to a folder that holds {name}");
    }
    found
}

/// The folder of real logs, for a part whose result would mislead if a log were skipped.
pub(crate) fn traces() -> Result<PathBuf> {
    let folder = std::env::var_os("GRIDWEAVE_TRACES");
    Ok(std::path::absolute(folder.ok_or("set GRIDWEAVE_TRACES to the folder of real logs")?)?)
}

/// Fails if one of the `asked` names is not `known`.
pub(crate) fn check_names(what: &str, asked: &[String], known: &[&str]) -> Result {
    match asked.iter().find(|name| !known.contains(&name.as_str())) {
        Some(name) => Err(format!("{name:?} is not among the {what}: {}", known.join(", ")).into()),
        None => Ok(()),
    }
}
