//! Our balanced assignment: one matching of owners to hosts per rank.

use std::collections::{BTreeMap, VecDeque};

use crate::score::{Ranked, balanced_merit, crowding, has_room};
use crate::{Pool, ResourceId};

/// Up to `count` buddies for each resource.
pub(crate) fn assign(pool: &Pool, count: usize) -> Vec<Vec<ResourceId>> {
    let mut buddies = vec![Vec::new(); pool.resources().len()];
    let groups = alike_hosts(pool);
    for _ in 0..count {
        let hosts = Matching::new(pool, &buddies).complete(groups.clone());
        if hosts.iter().all(Option::is_none) {
            break;
        }
        buddies.iter_mut().zip(hosts).for_each(|(buddies, host)| buddies.extend(host));
    }
    buddies
}

/// The resources in groups that no owner can tell apart, each in order of id. An owner need look at only
/// one of a group, which keeps a world of many like sites from taking quadratic time.
fn alike_hosts(pool: &Pool) -> Vec<Vec<ResourceId>> {
    let mut groups = BTreeMap::<_, Vec<ResourceId>>::new();
    pool.ids().for_each(|id| groups.entry(pool[id].likeness()).or_default().push(id));
    groups.into_values().collect()
}

/// The hosts of one rank.
struct Matching<'a> {
    pool: &'a Pool,
    earlier: &'a [Vec<ResourceId>],
    host_of: Vec<Option<ResourceId>>,
    owners_of: Vec<Vec<ResourceId>>,
    booked: Vec<u64>,
}

impl<'a> Matching<'a> {
    fn new(pool: &'a Pool, earlier: &'a [Vec<ResourceId>]) -> Self {
        let len = earlier.len();
        let (host_of, owners_of) = (vec![None; len], vec![Vec::new(); len]);
        Self { pool, earlier, host_of, owners_of, booked: vec![0; len] }
    }

    fn complete(mut self, mut open: Vec<Vec<ResourceId>>) -> Vec<Option<ResourceId>> {
        // Large owners choose first, since small ones fit into whatever room is left.
        let mut waiting: Vec<_> = self.pool.ids().collect();
        waiting.sort_by_key(|&owner| std::cmp::Reverse(self.size(owner)));
        let smallest = waiting.last().map_or(0, |&owner| self.size(owner));
        waiting.retain(|&owner| !self.take_best_with_room(owner, &mut open, smallest));

        let mut searched = vec![false; self.earlier.len()];
        waiting.retain(|&owner| !self.make_room(owner, &mut searched));

        for owner in waiting {
            let crowding = |host| crowding(self.size(host), self.booked[host.0], self.size(owner));
            let least_crowded = self.choices(owner).min_by(|&one, &other| {
                let by_merit = || self.ranked(owner, one).best_first(&self.ranked(owner, other));
                crowding(one).total_cmp(&crowding(other)).then_with(by_merit)
            });
            if let Some(host) = least_crowded {
                self.book(owner, host);
            }
        }
        self.host_of
    }

    /// `open` has the groups of hosts that still have room for the `smallest` owner.
    fn take_best_with_room(
        &mut self,
        owner: ResourceId,
        open: &mut Vec<Vec<ResourceId>>,
        smallest: u32,
    ) -> bool {
        let fits = |host: ResourceId, booked: &[u64], size| {
            has_room(self.pool[host].size(), booked[host.0], size)
        };
        let firsts = open.iter().enumerate().filter_map(|(group, hosts)| {
            let place = hosts.iter().position(|&host| {
                fits(host, &self.booked, self.size(owner))
                    && host != owner
                    && !self.earlier[owner.0].contains(&host)
            })?;
            self.pool[owner]
                .accepts(&self.pool[hosts[place]])
                .then(|| (self.ranked(owner, hosts[place]), group, place))
        });
        let Some((best, group, place)) = firsts.min_by(|a, b| a.0.best_first(&b.0)) else {
            return false;
        };
        self.book(owner, best.host);
        if !fits(best.host, &self.booked, smallest) {
            open[group].remove(place);
            if open[group].is_empty() {
                open.swap_remove(group);
            }
        }
        true
    }

    /// Looks for an augmenting path: `stuck` takes the place of an owner that takes the place of
    /// another, and so on, until one finds a host with room.
    ///
    /// Hosts that a failed search went through stay `searched`, so that all the failures together
    /// cost as much as one search.
    fn make_room(&mut self, stuck: ResourceId, searched: &mut [bool]) -> bool {
        let mut displaced_by = vec![None; searched.len()];
        let mut entered = Vec::new();
        let mut movers = VecDeque::from([stuck]);
        while let Some(mover) = movers.pop_front() {
            let hosts: Vec<_> = self.choices(mover).filter(|host| !searched[host.0]).collect();
            let fits = |host, booked| has_room(self.size(host), booked, self.size(mover));
            let free = hosts.iter().filter(|&&host| fits(host, self.booked[host.0]));
            if let Some(best) =
                free.map(|&host| self.ranked(mover, host)).min_by(Ranked::best_first)
            {
                let mut step = Some((mover, best.host));
                while let Some((owner, host)) = step {
                    step = displaced_by[owner.0].zip(self.host_of[owner.0]);
                    self.book(owner, host);
                }
                entered.into_iter().for_each(|host: ResourceId| searched[host.0] = false);
                return true;
            }
            for host in hosts {
                searched[host.0] = true;
                entered.push(host);
                for &holder in &self.owners_of[host.0] {
                    if fits(host, self.booked[host.0] - u64::from(self.size(holder))) {
                        displaced_by[holder.0] = Some(mover);
                        movers.push_back(holder);
                    }
                }
            }
        }
        false
    }

    fn book(&mut self, owner: ResourceId, host: ResourceId) {
        let size = u64::from(self.size(owner));
        if let Some(former) = self.host_of[owner.0].replace(host) {
            self.booked[former.0] -= size;
            self.owners_of[former.0].retain(|&other| other != owner);
        }
        self.booked[host.0] += size;
        self.owners_of[host.0].push(owner);
    }

    fn choices(&self, owner: ResourceId) -> impl Iterator<Item = ResourceId> {
        self.pool.eligible(owner).filter(move |host| !self.earlier[owner.0].contains(host))
    }

    fn ranked(&self, owner: ResourceId, host: ResourceId) -> Ranked<ResourceId> {
        let gain = self.pool[owner].availability_gain(&self.pool[host]);
        Ranked { host, merit: balanced_merit(gain, self.size(owner), self.size(host)) }
    }

    fn size(&self, id: ResourceId) -> u32 {
        self.pool[id].size()
    }
}
