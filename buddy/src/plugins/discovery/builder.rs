//! Buddy building by one site, from one reading of the directory.
//!
//! The balanced method needs no coordinator: each record lists its site's buddies, so a reader sees
//! how far each host is booked.

use std::collections::BTreeSet;

use gridweave_core::{Context, Directory, Discovering, SiteId};
use rand::seq::SliceRandom;

use super::parameters::Rules;
use super::record::Record;
use crate::availability::availability_gain;
use crate::score::{
    Extent, Ranked, balanced_merit, crowding, has_room, keep_best, spec_difference,
};
use crate::{Method, Score};

/// `buddy` talks only to the directory, so it has no messages of its own.
pub(super) type Cx<'a> = Context<'a, Discovering, (), ()>;

/// A site that meets the owner's minimum requirements.
struct Host<'a> {
    site: SiteId,
    record: Record<'a>,
    /// 0 at best. A host is considered only if there are too few with lesser drawbacks.
    drawback: u8,
}

const OUT_OF_REACH: u8 = 4;
const OTHER_TAGS: u8 = 2;
const BUSY: u8 = 1;

/// What a site has found out about hosts by offering them jobs.
#[derive(Default)]
pub(super) struct Misgivings {
    /// The sites that have said that they lend nothing to it.
    pub(super) non_lenders: BTreeSet<SiteId>,
    /// The buddies that were too seldom available, which the next build is to replace.
    pub(super) dismissed: Vec<SiteId>,
}

/// One site's view of the others.
pub(super) struct Builder<'a> {
    rules: &'a Rules,
    own: Record<'a>,
    hosts: Vec<Host<'a>>,
    /// For each rank and site, the cores of the other owners that have it as a buddy.
    booked: Vec<Vec<u64>>,
}

impl<'a> Builder<'a> {
    pub(super) fn read(
        cx: &Cx<'_>,
        rules: &'a Rules,
        own: Record<'a>,
        directory: &'a Directory,
        misgivings: &Misgivings,
    ) -> Self {
        let roster = cx.roster();
        let count = rules.parameters.count.min(roster.count());
        let mut booked = vec![vec![0; roster.count()]; count];
        let mut hosts = Vec::new();
        // How many hosts have each drawback, and the greatest drawback that is still needed.
        let (mut with_drawback, mut worst) = ([0; 8], OUT_OF_REACH + OTHER_TAGS + BUSY);
        for listing in directory.listings().filter(|listing| listing.site != cx.here()) {
            let site = listing.site;
            let Some(record) = Record::decode(&listing.record, own.attributes.len()) else {
                continue;
            };
            for (booked, buddy) in booked.iter_mut().zip(record.buddies()) {
                booked[buddy.index()] += u64::from(listing.status.cores.0);
            }
            let meets = |&(place, multiple): &(usize, f64)| {
                record.attributes[place] >= multiple * own.attributes[place]
            };
            if rules.minimum.iter().all(meets) {
                let lends =
                    roster.lendable_cores(site).0 > 0 && !misgivings.non_lenders.contains(&site);
                let drawback = OUT_OF_REACH * u8::from(!cx.is_reachable(site) || !lends)
                    + OTHER_TAGS * u8::from(record.kind != own.kind)
                    + BUSY
                        * u8::from(
                            listing.status.queued_jobs > 0 || misgivings.dismissed.contains(&site),
                        );
                if drawback <= worst {
                    hosts.push(Host { site, record, drawback });
                    with_drawback[usize::from(drawback)] += 1;
                    while worst > 0 && with_drawback[..worst.into()].iter().sum::<usize>() >= count
                    {
                        worst -= 1;
                    }
                }
            }
        }
        hosts.retain(|host| host.drawback <= worst);
        Self { rules, own, hosts, booked }
    }

    /// Adds to `buddies` until there are enough, or no host is left.
    pub(super) fn complete(mut self, cx: &mut Cx<'_>, buddies: &mut Vec<SiteId>) {
        self.hosts.retain(|host| !buddies.contains(&host.site));
        if self.rules.parameters.method == Method::Random {
            self.hosts.shuffle(cx.rng());
        }
        self.hosts.sort_by_key(|host| host.drawback);
        for hosts in self.hosts.chunk_by(|one, other| one.drawback == other.drawback) {
            let lacking = self.booked.len() - buddies.len();
            match self.rules.parameters.method {
                Method::Paper => buddies.extend(self.by_ratio(hosts, lacking)),
                Method::Balanced => self.add_balanced(cx, hosts, buddies),
                Method::Random => buddies.extend(hosts.iter().take(lacking).map(|host| host.site)),
            }
        }
    }

    /// The range of each attribute among the owner and the hosts.
    fn extents(&self) -> Vec<Extent> {
        let mut extents: Vec<_> = self.own.attributes.iter().copied().map(Extent::of).collect();
        for host in &self.hosts {
            extents.iter_mut().zip(host.record.attributes).for_each(|(all, &one)| all.include(one));
        }
        extents
    }

    fn by_ratio(&self, hosts: &[Host<'_>], count: usize) -> Vec<SiteId> {
        let extents = self.extents();
        let rank = |host: &Host<'_>| {
            let score = Score {
                spec_difference: spec_difference(
                    self.own.attributes,
                    host.record.attributes,
                    &extents,
                    &self.rules.weights,
                ),
                availability_gain: self.gain(host),
            };
            Ranked { host: host.site, merit: score.ratio() }
        };
        let mut ranked: Vec<_> = hosts.iter().map(rank).collect();
        keep_best(&mut ranked, count);
        ranked.into_iter().map(|ranked| ranked.host).collect()
    }

    /// Fills the next ranks, each with the best host that has room, or else the least crowded.
    fn add_balanced(&self, cx: &Cx<'_>, hosts: &[Host<'_>], buddies: &mut Vec<SiteId>) {
        let size = cx.site().cores.0;
        let size_of = |site| cx.roster().cores(site).0;
        let rank = |host: &Host<'_>| Ranked {
            host: host.site,
            merit: balanced_merit(self.gain(host), size, size_of(host.site)),
        };
        let mut ranked: Vec<_> = hosts.iter().map(rank).collect();
        for booked in &self.booked[buddies.len()..] {
            let excess = |site: SiteId| match (size_of(site), booked[site.index()]) {
                (host, booked) if has_room(host, booked, size) => 0.0,
                (host, booked) => crowding(host, booked, size),
            };
            let choices = ranked.iter().enumerate().map(|(at, one)| (excess(one.host), one, at));
            let best = choices.min_by(|a, b| a.0.total_cmp(&b.0).then_with(|| a.1.best_first(b.1)));
            let Some((_, _, at)) = best else { return };
            buddies.push(ranked.swap_remove(at).host);
        }
    }

    fn gain(&self, host: &Host<'_>) -> f64 {
        availability_gain(self.own.availability, host.record.availability)
    }
}
