//! `reproduce trust`: the paper's 14 scenarios, and two experiments that it lacks.

mod claims;
mod dishonesty;
mod figures;
mod grid;
mod runs;
mod scenarios;
mod widening;

use super::{Findings, Settings};
use crate::Error;
use scenarios::Scenarios;

pub(crate) fn run(settings: &Settings) -> Result<Findings, Error> {
    let mut findings = Findings::new(
        "Bessis et al., \"Modelling of a self-led critical friend topology in inter-cooperative \
         grid communities\"",
        settings,
    );
    let study = runs::Study::new(settings);
    let scenarios = Scenarios::run(&study)?;
    scenarios.tabulate(&study, &mut findings);
    claims::judge(&scenarios, &study, &mut findings);
    figures::draw(&scenarios, &mut findings)?;
    widening::run(&study, &scenarios, &mut findings)?;
    dishonesty::run(&study, &mut findings)?;
    Ok(findings)
}
