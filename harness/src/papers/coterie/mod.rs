//! `reproduce coterie`. The paper has no experiments, so these test what it states.

mod availability;
mod deadlock;
mod domination;
mod locking;
pub(crate) mod quorum;

use gridweave_coterie::{Coterie, Nodes};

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

/// A set as the paper's digits, in which our node 0 is p1.
fn digits(nodes: &Nodes) -> String {
    nodes.iter().map(|node| (node + 1).to_string()).collect()
}

/// A small coterie as `12 13`.
fn written(coterie: &Coterie) -> Result<String, gridweave_coterie::Error> {
    Ok(coterie.quorums()?.iter().map(digits).collect::<Vec<_>>().join(" "))
}
