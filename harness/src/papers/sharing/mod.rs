//! `reproduce sharing`: section 4 of Garbacki and Naik, on generated organizations or a user's.

mod fairness;
mod observations;
mod organizations;
mod set_size;
mod simulated;
mod study;
mod variations;

use std::path::PathBuf;

use super::{Findings, Settings};
use crate::Error;
use study::Study;

#[derive(Debug)]
pub(crate) struct Options {
    /// The user's own organizations: a CSV with a row for each, and the columns `capacity` (in any
    /// unit) and `utilization` (such as 0.3 or 30%).
    pub(crate) csv: Option<PathBuf>,
    /// How many organizations to generate; by default 1153.
    pub(crate) organizations: Option<u32>,
    /// The standard deviation of the logarithm of their capacities; by default 0.4, a fit.
    pub(crate) spread: Option<f64>,
    /// Their utilization, which is the rate at which they enter demand; by default 0.3.
    pub(crate) utilization: Option<f64>,
    /// How often each organization explores and selects; by default 100.
    pub(crate) rounds: Option<u32>,
}

pub(crate) fn run(options: &Options, settings: &Settings) -> Result<Findings, Error> {
    let study = Study::new(options, settings)?;
    let mut findings = Findings::new(
        "Garbacki and Naik, \"A Self-regulating System for Resource Sharing in Multi-site Grid \
         Environments\"",
        settings,
    );
    findings.note(study.description());
    let paper = study.run("the paper's setting", study.experiment)?;
    fairness::report(&study, &paper, &mut findings)?;
    set_size::report(&study, &paper, &mut findings)?;
    variations::report(&study, &paper, &mut findings)?;
    variations::report_spreads(&study, &paper, &mut findings)?;
    observations::report(&study, &mut findings)?;
    simulated::report(settings, &mut findings)?;
    Ok(findings)
}
