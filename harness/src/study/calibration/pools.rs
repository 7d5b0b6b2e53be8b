//! Which partitions have nodes of their own, and whether their jobs take whole nodes.

use rustc_hash::FxHashMap;

use crate::scenario::LOG_PARTITION;
use crate::study::recorded::{Ceiling, History, Ran, Usage};

/// So many partitions are told apart. The others are taken to share the busiest one's nodes.
pub(super) const MOST_PARTITIONS: usize = 8;

/// The cores of common nodes. The divisors of a site's size are tried too.
const NODE_SIZES: [u32; 20] =
    [2, 4, 6, 8, 10, 12, 16, 20, 24, 28, 32, 36, 40, 48, 56, 64, 72, 96, 128, 192];

/// One way in which a log divides a site's jobs into partitions.
pub(super) struct Partitions<'h> {
    pub(super) history: &'h History<'h>,
    /// Those with the most work first. The jobs that name none have `None`.
    pub(super) names: Vec<Option<String>>,
    of_job: Vec<usize>,
}

/// Some partitions that share nodes, and the most that they used together.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Pool {
    pub(super) members: Vec<usize>,
    /// The size of its nodes if jobs take them whole, and otherwise 1.
    pub(super) step: u32,
    pub(super) ceiling: Ceiling,
}

pub(super) fn total(pools: &[Pool]) -> u64 {
    pools.iter().map(|pool| u64::from(pool.ceiling.level)).sum()
}

impl<'h> Partitions<'h> {
    /// All jobs as one, then by the partitions that they name, and by the sites that their log gives them.
    pub(super) fn all(history: &'h History<'h>) -> Vec<Self> {
        let named =
            Self::new(history, "", |ran| ran.job.request().partitions.first().map(String::as_str));
        let logged = Self::new(history, LOG_PARTITION, |ran| ran.log_site);
        let mut one = Self::new(history, "", |_| None);
        if let [only] = &named.names[..] {
            one.names = vec![only.clone()];
        }
        let is_same = named.of_job == logged.of_job;
        let divided = [Some(named), Some(logged).filter(|_| !is_same)].into_iter().flatten();
        [one].into_iter().chain(divided.filter(|own| own.names.len() > 1)).collect()
    }

    fn new(history: &'h History<'h>, prefix: &str, name: fn(&Ran<'h>) -> Option<&'h str>) -> Self {
        let mut work = FxHashMap::<_, f64>::default();
        for ran in &history.jobs {
            *work.entry(name(ran)).or_default() +=
                ran.job.cores().core_seconds(ran.end - ran.start);
        }
        let mut work = Vec::from_iter(work);
        work.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
        let numbers = FxHashMap::from_iter(work.iter().map(|own| own.0).zip(0..));
        Self {
            history,
            names: work.iter().map(|own| own.0.map(|name| format!("{prefix}{name}"))).collect(),
            of_job: history.jobs.iter().map(|ran| numbers[&name(ran)]).collect(),
        }
    }

    pub(super) fn jobs(&self, members: &[usize]) -> impl Iterator<Item = &'h Ran<'h>> + Clone {
        let all = self.history.jobs.iter().zip(&self.of_job);
        all.filter(|(_, own)| members.contains(own)).map(|(ran, _)| ran)
    }

    /// How much of something the jobs of those partitions held.
    pub(super) fn usage(&self, members: &[usize], amount: impl Fn(&Ran<'_>) -> u64) -> Usage {
        let has = Vec::from_iter((0..self.names.len()).map(|own| members.contains(&own)));
        self.history
            .usage(|index| has[self.of_job[index]].then(|| amount(&self.history.jobs[index])))
    }

    pub(super) fn pool(&self, members: Vec<usize>, step: u32) -> Pool {
        let width = |ran: &Ran<'_>| ran.cores_in_nodes_of(step);
        let mut ceiling = Ceiling::of(self.usage(&members, width).pieces());
        let widest = self.jobs(&members).map(width).max().unwrap_or(1);
        ceiling.level = ceiling.level.max(widest.try_into().unwrap_or(u32::MAX));
        Pool { members, step, ceiling }
    }

    /// The finest ways to put the partitions into pools that fit in `most` cores side by side. Partitions
    /// that share nodes cannot both be at their ceilings at once, so those that gain most by it are joined.
    pub(super) fn groupings(&self, most: u64) -> Vec<Vec<Pool>> {
        let count = self.names.len();
        let alone = |own: usize| match own {
            0 => [0].into_iter().chain(MOST_PARTITIONS..count).collect(),
            _ => vec![own],
        };
        let mut pools =
            Vec::from_iter((0..count.min(MOST_PARTITIONS)).map(|own| self.pool(alone(own), 1)));
        let (mut found, mut known) = (Vec::new(), FxHashMap::default());
        while pools.len() > 1 && found.len() < 2 {
            found.extend((total(&pools) <= most).then(|| pools.clone()));
            let pairs =
                (0..pools.len()).flat_map(|second| (0..second).map(move |first| (first, second)));
            let joined = pairs.map(|(first, second)| {
                let members = [&pools[first].members[..], &pools[second].members].concat();
                let both: &Pool =
                    known.entry(members.clone()).or_insert_with(|| self.pool(members, 1));
                let [a, b, joint] =
                    [&pools[first], &pools[second], both].map(|own| f64::from(own.ceiling.level));
                (
                    (a + b - joint) / a.min(b) + (a + b - joint) / most as f64,
                    first,
                    second,
                    both.clone(),
                )
            });
            let Some((_, first, second, both)) = joined.max_by(|a, b| a.0.total_cmp(&b.0)) else {
                break;
            };
            pools[first] = both;
            pools.remove(second);
        }
        found.extend((pools.len() == 1).then_some(pools));
        found
    }

    /// The likeliest ways in which some of the pools give out whole nodes. Rounded up to the right size, use
    /// presses harder on its ceiling, and still fits in `most` cores.
    pub(super) fn on_whole_nodes(
        &self,
        pools: &[Pool],
        declared: u32,
        most: u64,
    ) -> Vec<Vec<Pool>> {
        let is_tried = |size: &u32| NODE_SIZES.contains(size) || declared.is_multiple_of(*size);
        let rounded = |pool: &Pool| {
            let room = most.saturating_sub(total(pools)) + u64::from(pool.ceiling.level);
            let jobs = self.jobs(&pool.members);
            let least = jobs.clone().filter_map(cores_per_node).max().unwrap_or(2).max(2);
            let mut all = Vec::new();
            for size in (least..=256).filter(is_tried) {
                if jobs.clone().all(|ran| ran.cores_in_nodes_of(size) == u64::from(ran.cores())) {
                    continue;
                }
                let own = self.pool(pool.members.clone(), size);
                match u64::from(own.ceiling.level) {
                    level if level <= room => all.push(own),
                    level if level > 2 * room => break,
                    _ => {}
                }
            }
            all
        };
        let rounded = Vec::from_iter(pools.iter().map(rounded));
        // All pools with one size, or one pool by itself.
        let alike = rounded[0].iter().map(|first| {
            let same = |(own, plain): (&Vec<Pool>, &Pool)| {
                own.iter().find(|own| own.step == first.step).unwrap_or(plain).clone()
            };
            Vec::from_iter(rounded.iter().zip(pools).map(same))
        });
        let single = rounded.iter().enumerate().flat_map(|(index, own)| {
            own.iter().map(move |own| {
                [&pools[..index], std::slice::from_ref(own), &pools[index + 1..]].concat()
            })
        });
        let pressure =
            |pools: &[Pool]| pools.iter().map(|pool| pool.ceiling.pressed_s).sum::<f64>();
        let mut ways = Vec::from_iter(
            alike
                .chain(single)
                .filter(|way| total(way) <= most && pressure(way) > 1.1 * pressure(pools)),
        );
        ways.sort_by(|a, b| pressure(b).total_cmp(&pressure(a)));
        ways.dedup();
        ways.truncate(2);
        ways
    }
}

/// If the job says how many nodes it had.
pub(super) fn cores_per_node(ran: &Ran<'_>) -> Option<u32> {
    ran.job.request().nodes.map(|nodes| ran.cores().div_ceil(nodes))
}
