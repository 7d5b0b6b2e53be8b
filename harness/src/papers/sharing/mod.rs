//! `reproduce sharing`: section 4 of Garbacki and Naik, on generated organizations or a user's.

mod fairness;
mod observations;
mod organizations;
mod set_size;
mod simulated;
mod study;
mod variations;

use super::{Findings, Settings};
use crate::Error;
pub(crate) use study::Options;
use study::Study;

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
