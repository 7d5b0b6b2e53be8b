//! The terms of sharing that each system can express.

use gridweave_core::{Choice, GuestPriority, Role, Site, Span};

use super::change::cluster_of;
use super::system::System;
use crate::Error;
use crate::output::printable;
use crate::scenario::Scenario;
use crate::scenario::spec::{Patience, PolicyKey, SharingTable, Spec, site_ranges};

/// How much longer a job is assumed to run away from its data.
const SLOWDOWN: f64 = 1.1;

const AT_ONCE: Option<Patience> = Some(Patience::After(Span::ZERO));
const NEVER: Option<Patience> = Some(Patience::Never(false));

/// A scenario as a system can share it.
pub(crate) struct Nearest {
    pub(crate) scenario: Scenario,
    /// A sentence for each thing that had to change.
    pub(crate) differences: Vec<String>,
}

impl System {
    /// The terms that are worth trying where none are given, each with its name. The most cautious are first.
    pub(crate) fn assumed_terms(self) -> Vec<(&'static str, SharingTable)> {
        let lending = |share: f64, reclaims: bool| SharingTable {
            remote_slowdown: Some(SLOWDOWN),
            lend_at_most: Some(share),
            reclaim_after: AT_ONCE.filter(|_| reclaims),
            guest_priority: (reclaims && self == Self::Slurm).then_some(GuestPriority::Last),
            ..SharingTable::default()
        };
        match self {
            Self::Pbs => vec![
                ("a tenth lent", lending(0.1, false)),
                ("a quarter lent", lending(0.25, false)),
                ("half lent", lending(0.5, false)),
            ],
            Self::Slurm | Self::Htcondor | Self::Kueue => vec![
                ("a quarter lent, with reclaim", lending(0.25, true)),
                ("half lent, with reclaim", lending(0.5, true)),
                ("a quarter lent, with no reclaim", lending(0.25, false)),
            ],
        }
    }

    /// The scenario with this system's scheduler, and with the nearest terms that it can express.
    pub(crate) fn nearest(self, scenario: &Scenario) -> Result<Nearest, Error> {
        let (given, mut notes) = (scenario.with_all_sites()?, Notes::default());
        let cohort_reclaims = self == Self::Kueue && reclaims_everywhere(&given)?;
        let scenario = given.patched(|spec| {
            for (index, (.., ids)) in site_ranges(&given.spec().site).enumerate() {
                let table = &mut spec.site[index];
                notes.table = table.name.to_string();
                let mut own = table.sharing.take().unwrap_or_default();
                self.adjust(&given.sites()[ids.start], &mut own, &mut notes);
                if cohort_reclaims {
                    own.reclaim_after = NEVER;
                }
                self.drop_what_it_lacks(&mut own);
                (table.sharing, table.guest_qos) =
                    (Some(own).filter(|own| *own != SharingTable::default()), None);
                if table.policies.remove(&Role::Scheduler).is_some() {
                    notes.add(format!("{self} shares in one way, so no other scheduler is kept"));
                }
            }
            spec.sharing.iter_mut().for_each(|common| self.drop_what_it_lacks(common));
            self.set_scheduler(spec, cohort_reclaims);
        })?;
        let mut differences = notes.sentences(given.spec().site.len());
        if !given.at_top(Role::Filter)?.is_empty() {
            differences
                .push(format!("{self} cannot run the scenario's filters, so they are left out."));
        }
        Ok(Nearest { scenario, differences })
    }

    /// Sets the keys of a site's own table in which its terms must differ.
    fn adjust(self, site: &Site, own: &mut SharingTable, notes: &mut Notes) {
        let (terms, cluster) = (&site.sharing, cluster_of(site));
        match terms.reclaim_after {
            Some(_) if self == Self::Pbs => {
                own.reclaim_after = NEVER;
                notes.add("PBS cannot send an evicted guest home, so no owner reclaims".into());
            }
            Some(patience) if !patience.is_zero() => {
                own.reclaim_after = AT_ONCE;
                notes.add(format!(
                    "{self} cannot reclaim after a wait of {patience}, so owners reclaim at once"
                ));
            }
            _ => {}
        }
        let (place, reason) = match cluster.guest_priority {
            GuestPriority::Last => (GuestPriority::Last, ""),
            _ if self == Self::Slurm && terms.reclaim_after.is_some() => (
                GuestPriority::Last,
                "puts whoever may evict a guest before it, so guests queue last",
            ),
            _ => (GuestPriority::Equal, "is not told to put guests first, so they queue as equals"),
        };
        if place != cluster.guest_priority {
            own.guest_priority = Some(place);
            notes.add(format!("{self} {reason}"));
        }
        if cluster.guest_qos.is_some() {
            notes.add(format!(
                "{self} holds guests by limits of their own, so `guest_qos` is left out"
            ));
        }
        let by_partition =
            terms.movable_partitions.is_some() || !terms.pinned_partitions.is_empty();
        let by_job = terms.movable_users.is_some()
            || !terms.pinned_users.is_empty()
            || terms.pinned_above_cores.is_some()
            || terms.movable.fract() != 0.0;
        if self == Self::Kueue && (by_partition || by_job) {
            own.movable = Some(terms.movable.ceil());
            notes.add(
                "Kueue lets all the jobs of a queue borrow or none, so no job is pinned".into(),
            );
        } else if self == Self::Htcondor && by_partition {
            notes.add("HTCondor has no partitions, so no job is pinned by its partition".into());
        }
    }

    /// A site's table cannot unset a key of `[sharing]`, so these go from both.
    fn drop_what_it_lacks(self, table: &mut SharingTable) {
        table.guest_qos = None;
        if matches!(self, Self::Htcondor | Self::Kueue) {
            (table.movable_partitions, table.pinned_partitions) = (None, None);
        }
        if self == Self::Kueue {
            (table.movable_users, table.pinned_users, table.pinned_above_cores) =
                (None, None, None);
        }
    }

    /// The scheduler has the parameters that the files give the real system.
    fn set_scheduler(self, spec: &mut Spec, cohort_reclaims: bool) {
        let mut scheduler = Choice::new(self.scheduler());
        if self == Self::Kueue {
            scheduler.parameters.insert("reclaim".into(), cohort_reclaims.into());
        }
        spec.policies.insert(Role::Scheduler, PolicyKey::Table(scheduler));
        spec.policies.remove(&Role::Filter);
    }
}

/// If so, `cohort` can do it by Kueue's own rule, which is narrower than `reclaim_after`.
fn reclaims_everywhere(scenario: &Scenario) -> Result<bool, Error> {
    let mut members = scenario.sites().iter().filter(|site| site.member);
    let named = scenario.at_top(Role::Scheduler)?;
    let by_itself =
        named.iter().any(|own| own.name() == "cohort" && own.parameters()["reclaim"] == true);
    Ok(by_itself || members.all(|site| site.sharing.reclaim_after.is_some()))
}

/// The differences, each with the tables of sites that have it.
#[derive(Default)]
struct Notes {
    /// The one that is being adjusted.
    table: String,
    all: Vec<(String, Vec<String>)>,
}

impl Notes {
    fn add(&mut self, difference: String) {
        let table = printable(&self.table).into_owned();
        match self.all.iter_mut().find(|(known, _)| *known == difference) {
            Some((_, tables)) => tables.push(table),
            None => self.all.push((difference, vec![table])),
        }
    }

    fn sentences(self, table_count: usize) -> Vec<String> {
        let sentence =
            |(difference, tables): (String, Vec<String>)| match tables.len() == table_count {
                true => format!("{difference}."),
                false => format!("{difference} at {}.", tables.join(", ")),
            };
        self.all.into_iter().map(sentence).collect()
    }
}
