//! The command line of `cargo xtask bench`.
//!
//! The parts themselves are in `benches/`, so that only those who run them build them and simcore.

use std::path::{Path, PathBuf};
use std::process::Command;

use gridweave_harness::Error;

/// Tells the benchmark where it was asked for, since cargo starts it in the package's folder.
pub const CALLER_FOLDER: &str = "GRIDWEAVE_CALLER_FOLDER";

/// One measurement.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub enum Part {
    /// Time and memory at ten times the sites or jobs
    // It runs first, while the benchmark's own process is small.
    Growth,
    /// Replaying one log, beside simcore
    Replay,
    /// Logs on clusters with nodes, beside the same on plain cores
    Clusters,
    /// Every reader, queue, policy and command, through each interface
    Features,
    /// Passing messages, beside simcore
    Messages,
    /// What each policy costs
    Policies,
    /// Ten million jobs on ten thousand sites
    Scale,
    /// A comparison on one thread and on two
    Threads,
    /// One scheduler against the best of the others, on each federation of bench/
    Federations,
    /// The whole ranking of each federation
    Rankings,
    /// A model fitted to the first half of each log, against the waits of the second
    Calibration,
    /// The what-ifs of fitted models, against those of clusters whose rules are known
    Truths,
}

/// What to measure.
#[derive(Debug, clap::Args)]
pub struct Args {
    /// What to measure
    #[arg(default_values = ["growth", "replay", "clusters", "features", "messages", "policies", "scale", "threads"])]
    pub parts: Vec<Part>,
    /// Calibrate on these logs [default: all]
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    pub log: Vec<String>,
    /// Only the known truths that have one of these words in their names
    #[arg(long, value_name = "WORDS", value_delimiter = ',')]
    pub truth: Vec<String>,
    /// Which comparisons to make.
    #[command(flatten, next_help_heading = "Federations and rankings")]
    pub selection: Selection,
}

/// The comparisons of the parts `federations` and `rankings`.
#[derive(Debug, clap::Args)]
#[command(about = None, long_about = None)]
pub struct Selection {
    /// Only the federations of this folder of bench/
    #[arg(long, value_parser = ["held-out", "tuning"])]
    pub half: Option<String>,
    /// Only these federations, named as their files are
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    pub federation: Vec<String>,
    /// Only these terms of sharing, named as the files of bench/terms are
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    pub terms: Vec<String>,
    /// Only these schedulers, beside `local` and the subject
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    pub scheduler: Vec<String>,
    /// The scheduler that is compared with the best of the others
    #[arg(long, value_name = "NAME", default_value = "weave")]
    pub subject: String,
    /// How many seeds to run
    #[arg(long, value_name = "N", default_value_t = 2)]
    pub seeds: u32,
    /// Keep the scenarios, reports and saved runs here, so that a second call repeats no run
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// More flags for `compare`, as in `-- --set weave.guards=false`
    #[arg(last = true, value_name = "FLAGS")]
    pub flags: Vec<String>,
}

/// Builds the benchmark, and gives it this program's arguments, which it reads as [`Args`] again.
pub(crate) fn launch(workspace: &Path) -> Result<(), Error> {
    let arguments = std::env::args_os().skip_while(|word| word != "bench").skip(1);
    let here = std::env::current_dir().map_err(|cause| Error::Failure(cause.to_string()))?;
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["bench", "--quiet", "--package", "xtask", "--bench", "speed", "--"]);
    match cargo.args(arguments).env(CALLER_FOLDER, here).current_dir(workspace).status() {
        Ok(status) if status.success() => Ok(()),
        Ok(status) if status.code() == Some(2) => Err(Error::Input("no benchmark was run".into())),
        Ok(_) => Err(Error::Failure("the benchmark failed".into())),
        Err(cause) => Err(Error::Failure(format!("cannot run cargo: {cause}"))),
    }
}
