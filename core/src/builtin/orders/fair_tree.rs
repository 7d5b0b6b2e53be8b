//! Slurm's Fair Tree: users in order of how little of their share they and their accounts have used.

use rustc_hash::FxHashMap;

use crate::model::{Association, Span, Time};
use crate::site::QueuedJob;

const ROOT: usize = 0;

/// Accounts within accounts, with users as the leaves.
pub(super) struct FairTree {
    nodes: Vec<Branch>,
    /// The node of each of the cluster's associations.
    listed: Vec<usize>,
    accounts: FxHashMap<String, usize>,
    /// The leaf of each member that has been seen, or the root.
    members: Vec<usize>,
    users: usize,
    half_life: Span,
    /// Usage has been added up and decayed until then.
    as_of: Time,
    is_stale: bool,
}

#[derive(Default)]
struct Branch {
    parent: usize,
    children: Vec<usize>,
    is_user: bool,
    shares: f64,
    /// Its decayed core-seconds at the last update.
    billed: f64,
    /// A user's, corrected for the jobs that have started or ended since.
    usage: f64,
    /// The cores of its running jobs, each times its usage factor.
    cores: f64,
    /// Its shares over its usage, each as a part of its siblings'.
    level: f64,
    /// A user's rank over the number of users.
    factor: f64,
}

impl FairTree {
    pub(super) fn new(associations: &[Association], half_life: Span) -> Self {
        let mut tree = Self {
            nodes: vec![Branch::default()],
            listed: Vec::new(),
            accounts: FxHashMap::from_iter([("root".to_owned(), ROOT)]),
            members: Vec::new(),
            users: 0,
            half_life,
            as_of: Time::ZERO,
            is_stale: true,
        };
        for association in associations {
            let account = tree.account(&association.account);
            let node = if association.user.is_some() { tree.add(account, true) } else { account };
            tree.nodes[node].shares = association.shares.into();
            if let Some(parent) =
                association.parent.as_ref().filter(|_| node == account && node != ROOT)
            {
                let parent = tree.account(parent);
                tree.nodes[ROOT].children.retain(|&child| child != node);
                tree.nodes[parent].children.push(node);
                tree.nodes[node].parent = parent;
            }
            tree.listed.push(node);
        }
        tree
    }

    fn add(&mut self, parent: usize, is_user: bool) -> usize {
        let node = self.nodes.len();
        self.nodes.push(Branch { parent, is_user, shares: 1.0, ..Branch::default() });
        self.nodes[parent].children.push(node);
        self.users += usize::from(is_user);
        self.is_stale = true;
        node
    }

    fn account(&mut self, name: &str) -> usize {
        self.accounts.get(name).copied().unwrap_or_else(|| {
            let node = self.add(ROOT, false);
            self.accounts.insert(name.to_owned(), node);
            node
        })
    }

    #[inline]
    fn leaf(&mut self, job: QueuedJob) -> usize {
        if let Some(&leaf) = self.members.get(job.member()).filter(|&&leaf| leaf != ROOT) {
            return leaf;
        }
        let lowest = match (job.association(), &job.request().account) {
            (Some(index), _) => self.listed[index],
            (None, Some(account)) => self.account(account),
            (None, None) => ROOT,
        };
        let leaf = if self.nodes[lowest].is_user { lowest } else { self.add(lowest, true) };
        self.members.resize(self.members.len().max(job.member() + 1), ROOT);
        self.members[job.member()] = leaf;
        leaf
    }

    /// From `now` on, the job's user holds that many cores more. They are negative when a job ends.
    pub(super) fn charge(&mut self, job: QueuedJob, cores: f64, now: Time) {
        let leaf = self.leaf(job);
        let user = &mut self.nodes[leaf];
        user.cores += cores;
        // The next update bills these cores from `as_of` on, which this makes up for.
        user.usage -= cores * (now - self.as_of).as_secs_f64();
    }

    /// Bills and decays usage up to `time`, in steps of `period`.
    pub(super) fn advance(&mut self, time: Time, period: Span) {
        if time <= self.as_of {
            return;
        }
        let decay = |span: Span| {
            if self.half_life.is_zero() {
                1.0
            } else {
                libm::exp2(-span.as_secs_f64() / self.half_life.as_secs_f64())
            }
        };
        let (elapsed, step) = (time - self.as_of, decay(period));
        let (whole, periods) = (decay(elapsed), elapsed.as_secs_f64() / period.as_secs_f64());
        // A core that is held throughout adds a period's use at each step, and a geometric series in all.
        let held = period.as_secs_f64()
            * if step < 1.0 { step * (1.0 - whole) / (1.0 - step) } else { periods };
        for user in self.nodes.iter_mut().filter(|node| node.is_user) {
            user.usage = (user.usage * whole + user.cores * held).max(0.0);
            user.billed = user.usage;
        }
        (self.as_of, self.is_stale) = (time, true);
    }

    /// The job's user's rank over the number of users: 1 for the one who is owed the most.
    #[inline]
    pub(super) fn factor(&mut self, job: QueuedJob) -> f64 {
        let leaf = self.leaf(job);
        if std::mem::take(&mut self.is_stale) {
            self.weigh(ROOT);
            let mut rank = self.users;
            self.rank(vec![ROOT], &mut rank);
        }
        self.nodes[leaf].factor
    }

    /// Gives a node's usage as of the last update, and sets the levels below it.
    fn weigh(&mut self, node: usize) -> f64 {
        if self.nodes[node].is_user {
            return self.nodes[node].billed;
        }
        let children = std::mem::take(&mut self.nodes[node].children);
        let usage: f64 = children.iter().map(|&child| self.weigh(child)).sum();
        let all_shares: f64 = children.iter().map(|&child| self.nodes[child].shares).sum();
        for &child in &children {
            let child = &mut self.nodes[child];
            child.level = match (child.shares, child.billed) {
                (0.0, _) => 0.0,
                (_, 0.0) => f64::INFINITY,
                (shares, billed) => shares * usage / (all_shares * billed),
            };
        }
        (self.nodes[node].children, self.nodes[node].billed) = (children, usage);
        usage
    }

    /// Ranks the users below these accounts, which are tied, from `rank` downwards.
    fn rank(&mut self, accounts: Vec<usize>, rank: &mut usize) {
        let below = accounts.into_iter().flat_map(|account| &self.nodes[account].children);
        let mut below: Vec<(f64, usize)> =
            below.map(|&node| (self.nodes[node].level, node)).collect();
        below.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
        for tied in below.chunk_by(|a, b| a.0 == b.0) {
            let (factor, mut accounts) = (*rank as f64 / self.users as f64, Vec::new());
            for &(_, node) in tied {
                if self.nodes[node].is_user {
                    self.nodes[node].factor = factor;
                    *rank -= 1;
                } else {
                    accounts.push(node);
                }
            }
            if !accounts.is_empty() {
                self.rank(accounts, rank);
            }
        }
    }
}
