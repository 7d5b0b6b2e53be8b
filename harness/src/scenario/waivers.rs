//! The logged jobs that fit their cluster only because they really ran on it.

use std::collections::BTreeMap;

use gridweave_core::{Waiver, World};

use crate::output::count;

/// Those of one site.
#[derive(Debug, Default)]
pub(super) struct Excused {
    /// Whether there are any, if only jobs that were killed a little after their partition's time limit.
    pub(super) is_needed: bool,
    jobs: u64,
    /// How many needed each waiver, and the position of the first.
    by_waiver: BTreeMap<Waiver, (u64, usize)>,
}

/// Those of each site.
pub(super) fn excused(world: &World) -> Vec<Excused> {
    let mut sites = Vec::from_iter(world.sites().iter().map(|_| Excused::default()));
    for job in world.jobs() {
        let (site, mut waivers) =
            (&mut sites[job.home().index()], job.waivers(world.site(job.home())));
        site.is_needed |= !waivers.is_empty();
        // A job that has its partition's limit ends a little after it, which breaks no rule.
        waivers.retain(|&waiver| waiver != Waiver::TimeLimit || !job.request().no_time_limit);
        site.jobs += u64::from(!waivers.is_empty());
        for waiver in waivers {
            site.by_waiver.entry(waiver).or_insert((0, world.position(job.id()))).0 += 1;
        }
    }
    sites
}

impl Excused {
    /// What its user should hear. `id` gives that of the job at a position.
    pub(super) fn note(&self, site: &str, id: impl Fn(usize) -> String) -> Option<String> {
        let reason = |(waiver, &(jobs, first)): (&Waiver, &(u64, usize))| match jobs {
            1 => format!("job {} {waiver}", id(first)),
            _ => format!("{} {waiver} (the first is job {})", count(jobs), id(first)),
        };
        let reasons = Vec::from_iter(self.by_waiver.iter().map(reason)).join("; ");
        let (jobs, them) = match self.jobs {
            0 => return None,
            1 => ("1 job".to_owned(), "it"),
            jobs => (format!("{} jobs", count(jobs)), "them"),
        };
        Some(format!(
            "warning: the files of site {site} would refuse {jobs} that really ran, so the replay runs \
             {them} all the same: {reasons}"
        ))
    }
}
