//! Which system writes what, and what each cannot be told.

use super::change::{Difference, SiteChange};
use super::system::System;
use super::template::{Files, Unwritable};
use super::{htcondor, kueue, pbs, slurm};
use crate::Error;
use crate::output::printable;
use crate::scenario::Scenario;

impl System {
    /// What `option` changes that this system cannot be told, a sentence each.
    pub(crate) fn obstacles(self, today: &Scenario, option: &Scenario) -> Vec<String> {
        self.find_obstacles(today, option).unwrap_or_else(|error| vec![error.to_string()])
    }

    fn find_obstacles(self, today: &Scenario, option: &Scenario) -> Result<Vec<String>, Error> {
        let (difference, mut found) = (Difference::new(today, option)?, Vec::new());
        match &difference.scheduler {
            Some(other) if other.name() != self.scheduler() => {
                found.push(format!("{self} cannot share on terms by `{}`.", other.name()));
            }
            Some(_) => found.extend(self.nearest(option)?.differences),
            None => {}
        }
        for site in difference.removed_sites() {
            found.push(format!("{self} cannot be told to do without {}.", printable(&site.name)));
        }
        for change in difference.sites() {
            let change = change?;
            let name = printable(&change.site.name);
            let sentence = |what| format!("{self} cannot be given {what} at {name}.");
            found.extend(self.obstacles_at(&change).into_iter().map(sentence));
        }
        Ok(found)
    }

    fn obstacles_at(self, change: &SiteChange<'_>) -> Vec<String> {
        let mut found = match self {
            Self::Slurm => slurm::obstacles(change),
            Self::Pbs => pbs::obstacles(change),
            Self::Htcondor | Self::Kueue => {
                change.other_keys("cores nodes partition priority").collect()
            }
        };
        let order = change.orders.iter().map(|[_, new]| new.name());
        found.extend(
            order
                .filter(|new| !self.orders().contains(new))
                .map(|new| format!("the order `{new}`")),
        );
        if !change.keeps_its_hardware() {
            found.push("fewer or other nodes".into());
        }
        let has_partitions = matches!(self, Self::Slurm | Self::Pbs);
        if !has_partitions && change.keys.contains("partition") && change.extra_cores() == 0 {
            found.push("partitions".into());
        }
        found
    }

    pub(super) fn write(
        self,
        change: &SiteChange<'_>,
        files: &mut Files<'_>,
    ) -> Result<(), Unwritable> {
        match self {
            Self::Slurm => slurm::write(change, files),
            Self::Pbs => pbs::write(change, files),
            Self::Htcondor => htcondor::write(change, files),
            Self::Kueue => kueue::write(change, files),
        }
    }
}
