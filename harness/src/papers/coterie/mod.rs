//! `reproduce coterie`. The paper has no experiments, so these test what it states.

mod availability;
mod deadlock;
mod domination;
mod locking;

use super::{Findings, Settings};
use crate::Error;

pub(crate) fn run(settings: &Settings) -> Result<Findings, Error> {
    let mut findings = Findings::new(
        "Jiang, \"Nondominated Local Coteries for Resource Allocation in Grids and Clouds\"",
        settings,
    );
    domination::run(&mut findings, settings).map_err(Error::failure)?;
    availability::run(&mut findings)?;
    deadlock::run(&mut findings).map_err(Error::failure)?;
    locking::run(&mut findings, settings)?;
    findings.note("`12 13` stands for the quorums {p1, p2} and {p1, p3}.");
    Ok(findings)
}
