//! The faults that `[[fault]]` tables describe.

use gridweave_core::{Fault, Span, Time};

use super::roster::Roster;
use crate::input::KeyPath;
use crate::scenario::spec::{FaultTable, Invalid, Name};

/// The most faults, where one that names several sites or repeats counts for each.
const MAX_FAULTS: usize = 1_000_000;

impl FaultTable {
    /// The faults of the first time that it happens.
    fn first(&self, roster: &Roster, path: &KeyPath) -> Result<Vec<Fault>, Invalid> {
        let sites =
            |names: &[Name], key| roster.all(names.iter().map(|name| &**name), &path.key(key));
        let at = Time::ZERO + self.at.unwrap_or_default();
        if self.duration == Some(Span::ZERO) {
            return Err(Invalid::at(path.key("duration"), "must be more than 0"));
        }
        let outage = || {
            if self.overstates.is_some() || self.failure_rate.is_some() {
                let key = if self.overstates.is_some() { "overstates" } else { "failure_rate" };
                return Err(Invalid::at(path.key(key), "goes only with `dishonest`"));
            }
            self.duration.ok_or_else(|| Invalid::at(path.clone(), "missing key `duration`"))
        };
        match (&self.crash, &self.partition[..], &self.dishonest) {
            (Some(names), [], None) => {
                let (sites, duration) = (sites(names.all(), "crash")?, outage()?);
                Ok(sites.into_iter().map(|site| Fault::crash(site, at, duration)).collect())
            }
            (None, names @ [_, ..], None) => {
                let sites = sites(names, "partition")?;
                if sites.len() == roster.sites.len() {
                    let cause = "names every site: name only those that are cut off from the rest";
                    return Err(Invalid::at(path.key("partition"), cause));
                }
                Ok(vec![Fault::partition(sites, at, outage()?)])
            }
            (None, [], Some(names)) => {
                let sites = sites(names.all(), "dishonest")?;
                if self.overstates.is_none() && self.failure_rate.is_none() {
                    let cause = "needs `overstates = true`, a `failure_rate`, or both";
                    return Err(Invalid::at(path.key("dishonest"), cause));
                }
                let failure_rate = self.failure_rate.unwrap_or(0.0);
                if !(0.0..=1.0).contains(&failure_rate) {
                    let cause = format!("must be from 0 to 1, not {failure_rate}");
                    return Err(Invalid::at(path.key("failure_rate"), cause));
                }
                let fault = |site| {
                    let mut fault =
                        Fault::dishonest(site, self.overstates == Some(true), failure_rate);
                    fault.at = at;
                    fault.duration = self.duration.unwrap_or(fault.duration);
                    fault
                };
                Ok(sites.into_iter().map(fault).collect())
            }
            _ => {
                let cause = "give exactly one of `crash`, `partition` and `dishonest`";
                Err(Invalid::at(path.clone(), cause))
            }
        }
    }

    /// The time between beginnings, and how many there are.
    fn repeats(&self, path: &KeyPath) -> Result<(Span, usize), Invalid> {
        match (self.every, self.times) {
            (None, None) => Ok((Span::ZERO, 1)),
            (Some(_), None) => Err(Invalid::at(path.key("every"), "needs `times` beside it")),
            (None, Some(_)) => Err(Invalid::at(path.key("times"), "needs `every` beside it")),
            (Some(Span::ZERO), _) => Err(Invalid::at(path.key("every"), "must be more than 0")),
            (_, Some(0)) => Err(Invalid::at(path.key("times"), "must be at least 1")),
            (Some(every), Some(times)) => {
                if self.at.unwrap_or_default() + every * (times as u64 - 1) > Span::LIMIT {
                    return Err(Invalid::at(
                        path.key("times"),
                        "goes beyond the limit of 1,000 years",
                    ));
                }
                Ok((every, times))
            }
        }
    }
}

/// Every fault that the tables describe.
pub(super) fn resolve(tables: &[FaultTable], roster: &Roster) -> Result<Vec<Fault>, Invalid> {
    let mut faults = Vec::new();
    let mut count = 0_usize;
    for (index, table) in tables.iter().enumerate() {
        let path = KeyPath::root().key("fault").index(index);
        let first = table.first(roster, &path)?;
        let (every, times) = table.repeats(&path)?;
        let sites: usize = first.iter().map(|fault| fault.sites().len()).sum();
        count = count.saturating_add(sites.saturating_mul(times));
        if count > MAX_FAULTS {
            return Err(Invalid::at(path, "takes the faults above the limit of 1,000,000"));
        }
        for time in 0..times as u64 {
            faults.extend(first.iter().cloned().map(|mut fault| {
                fault.at += every * time;
                fault
            }));
        }
    }
    Ok(faults)
}
