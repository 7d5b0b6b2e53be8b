//! `reproduce sharing`: section 4 of Garbacki and Naik, on generated organizations or a user's.

mod fairness;
mod observations;
mod organizations;
mod set_size;
mod study;
mod variations;

use std::path::PathBuf;

use super::{Findings, Settings};
use crate::Error;
use study::Study;

#[derive(Debug, clap::Args)]
pub(crate) struct Flags {
    /// Use your own organizations: a CSV with a row for each, and the columns `capacity` (in any
    /// unit) and `utilization` (such as 0.3 or 30%)
    #[arg(long, value_name = "FILE", conflicts_with_all = ["organizations", "spread", "utilization"])]
    csv: Option<PathBuf>,
    /// How many organizations to generate [default: 1153]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(2..=1_000_000))]
    organizations: Option<u32>,
    /// The standard deviation of the logarithm of their capacities [default: 0.4, a fit]
    #[arg(long, value_name = "SIGMA", allow_negative_numbers = true)]
    spread: Option<f64>,
    /// Their utilization, which is the rate at which they enter demand [default: 0.3]
    #[arg(long, value_name = "RATE", allow_negative_numbers = true)]
    utilization: Option<f64>,
    /// How often each organization explores and selects [default: 100]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=100_000))]
    rounds: Option<u32>,
}

pub(super) fn run(flags: &Flags, settings: &Settings) -> Result<Findings, Error> {
    let study = Study::new(flags, settings)?;
    let mut findings = Findings::new(
        "Garbacki and Naik, \"A Self-regulating System for Resource Sharing in Multi-site Grid \
         Environments\"",
    );
    findings.note(study.description());
    let paper = study.run("the paper's setting", study.experiment)?;
    fairness::report(&study, &paper, &mut findings)?;
    set_size::report(&study, &paper, &mut findings)?;
    variations::report(&study, &paper, &mut findings)?;
    variations::report_spreads(&study, &paper, &mut findings)?;
    observations::report(&study, &mut findings)?;
    Ok(findings)
}
