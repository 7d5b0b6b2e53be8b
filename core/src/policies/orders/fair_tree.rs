//! Slurm's Fair Tree: users in order of how little of their share they and their accounts have used.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::{Association, QueuedJob, Span, Time};

const ROOT: usize = 0;

/// Accounts within accounts, with users as the leaves.
pub(super) struct FairTree {
    nodes: Vec<Branch>,
    /// The node of each of the cluster's associations.
    listed: Vec<usize>,
    accounts: FxHashMap<String, usize>,
    /// The leaf of each member that has been seen, or the root.
    members: Vec<usize>,
    half_life: Span,
    /// Usage has been added up and decayed until then.
    as_of: Time,
    is_stale: bool,
}

#[derive(Default)]
struct Branch {
    parent: usize,
    children: Vec<usize>,
    /// The same with their levels, as they were last ranked. That order seldom changes much.
    ranked: Vec<(f64, usize)>,
    is_user: bool,
    /// Whether it is a user who has no shares but its account's.
    shares_parent: bool,
    shares: f64,
    /// Its decayed usage at the last update.
    billed: f64,
    /// A user's, corrected for the jobs that have started or ended since.
    usage: f64,
    /// The billing of its running jobs, each times its usage factor.
    billing: f64,
    /// The shares of an account's children.
    all_shares: f64,
    /// The users at or below it.
    users: usize,
    /// The rank of an account's first user, while what is below it has yet to be ranked.
    unranked_from: Option<usize>,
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
            half_life,
            as_of: Time::ZERO,
            is_stale: true,
        };
        let accounts = associations.iter().filter(|own| own.user.is_none());
        let skipped: FxHashMap<&str, &str> = accounts
            .filter(|own| own.shares_parent && own.account != "root")
            .map(|own| (own.account.as_str(), own.parent.as_deref().unwrap_or("root")))
            .collect();
        // What is within an account that takes its parent's shares is within that parent.
        let counted = |name| {
            std::iter::successors(Some(name), |name| skipped.get(name).copied())
                .last()
                .unwrap_or(name)
        };
        for association in associations {
            let account = tree.account(counted(association.account.as_str()));
            let node = if association.user.is_some() { tree.add(account, true) } else { account };
            tree.listed.push(node);
            if association.shares_parent {
                if node != account {
                    (tree.nodes[node].shares, tree.nodes[node].shares_parent) = (0.0, true);
                }
                continue;
            }
            tree.nodes[node].shares = association.shares.into();
            if let Some(parent) =
                association.parent.as_ref().filter(|_| node == account && node != ROOT)
            {
                let parent = tree.account(counted(parent));
                tree.nodes[ROOT].children.retain(|&child| child != node);
                tree.nodes[parent].children.push(node);
                tree.nodes[node].parent = parent;
            }
        }
        tree
    }

    fn add(&mut self, parent: usize, is_user: bool) -> usize {
        let node = self.nodes.len();
        self.nodes.push(Branch {
            parent,
            is_user,
            users: is_user.into(),
            shares: 1.0,
            ..Branch::default()
        });
        self.nodes[parent].children.push(node);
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

    /// From `now` on, the job's user is billed that much more. It is negative when a job ends.
    pub(super) fn charge(&mut self, job: QueuedJob, billing: f64, now: Time) {
        let leaf = self.leaf(job);
        let user = &mut self.nodes[leaf];
        user.billing += billing;
        // The next update bills it from `as_of` on, which this makes up for.
        user.usage -= billing * (now - self.as_of).as_secs_f64();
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
            user.usage = (user.usage * whole + user.billing * held).max(0.0);
            user.billed = user.usage;
        }
        (self.as_of, self.is_stale) = (time, true);
    }

    /// The job's user's rank over the number of users: 1 for the one who is owed the most.
    #[inline]
    pub(super) fn factor(&mut self, job: QueuedJob) -> f64 {
        let leaf = self.fresh_leaf(job);
        self.rank_down_to(self.nodes[leaf].parent);
        self.nodes[leaf].factor
    }

    /// Slurm's classic factor: 1 for a user who has used nothing, and a half for one who has used its share.
    pub(super) fn classic_factor(&mut self, job: QueuedJob, dampening: f64) -> f64 {
        let leaf = self.fresh_leaf(job);
        match self.shares_and_usage(leaf) {
            (0.0, _) => 0.0,
            (shares, usage) => libm::exp2(-usage / shares / dampening),
        }
    }

    /// Its part of all shares, and its part of all usage drawn towards its account's by its shares.
    fn shares_and_usage(&self, node: usize) -> (f64, f64) {
        if node == ROOT {
            return (1.0, 1.0);
        }
        let (own, all) = (&self.nodes[node], self.nodes[ROOT].billed);
        let (shares_above, usage_above) = self.shares_and_usage(own.parent);
        if own.shares_parent {
            return (shares_above, usage_above);
        }
        let share =
            if own.shares > 0.0 { own.shares / self.nodes[own.parent].all_shares } else { 0.0 };
        let usage = if all > 0.0 { own.billed / all } else { 0.0 };
        (
            shares_above * share,
            if own.parent == ROOT { usage } else { usage + (usage_above - usage) * share },
        )
    }

    /// The job's user, in a tree whose sums are up to date.
    #[inline]
    fn fresh_leaf(&mut self, job: QueuedJob) -> usize {
        let leaf = self.leaf(job);
        if std::mem::take(&mut self.is_stale) {
            self.add_up(ROOT);
            self.nodes[ROOT].unranked_from = Some(self.nodes[ROOT].users);
        }
        leaf
    }

    /// Sums up what is below an account, as of the last update.
    fn add_up(&mut self, account: usize) {
        let children = std::mem::take(&mut self.nodes[account].children);
        let (mut billed, mut all_shares, mut users) = (0.0, 0.0, 0);
        for &child in &children {
            if !self.nodes[child].is_user {
                self.add_up(child);
            }
            let child = &self.nodes[child];
            (billed, all_shares) = (billed + child.billed, all_shares + child.shares);
            users += child.users;
        }
        let own = &mut self.nodes[account];
        (own.children, own.billed, own.all_shares, own.users) =
            (children, billed, all_shares, users);
    }

    /// Its shares over its usage, each as a part of its siblings'.
    #[inline]
    fn level(&self, node: usize) -> f64 {
        let (own, parent) = (&self.nodes[node], &self.nodes[self.nodes[node].parent]);
        match (own.shares, own.billed) {
            _ if own.shares_parent => f64::INFINITY,
            (0.0, _) => 0.0,
            (_, 0.0) => f64::INFINITY,
            (shares, billed) => shares * parent.billed / (parent.all_shares * billed),
        }
    }

    /// Few accounts have a job waiting at any time, so an account's users are ranked when one is asked for.
    fn rank_down_to(&mut self, account: usize) {
        if account != ROOT {
            self.rank_down_to(self.nodes[account].parent);
        }
        if let Some(rank) = self.nodes[account].unranked_from {
            self.rank(&[account], rank);
        }
    }

    /// Ranks what is directly below these accounts, which are tied, from `rank` downwards.
    fn rank(&mut self, accounts: &[usize], mut rank: usize) {
        accounts.iter().for_each(|&account| self.nodes[account].unranked_from = None);
        let first = &mut self.nodes[accounts[0]];
        let mut below = std::mem::take(&mut first.ranked);
        if accounts.len() > 1 || below.len() != first.children.len() {
            below.clear();
            let children = accounts.iter().flat_map(|&account| &self.nodes[account].children);
            below.extend(children.map(|&child| (0.0, child)));
        }
        below.iter_mut().for_each(|(level, node)| *level = self.level(*node));
        below.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
        let mut tied_accounts = SmallVec::<[usize; 4]>::new();
        for tied in below.chunk_by(|a, b| a.0 == b.0) {
            let (factor, mut users_below) = (rank as f64 / self.nodes[ROOT].users as f64, 0);
            for &(_, node) in tied {
                if self.nodes[node].is_user {
                    self.nodes[node].factor = factor;
                    rank -= 1;
                } else {
                    users_below += self.nodes[node].users;
                    tied_accounts.push(node);
                }
            }
            match tied_accounts[..] {
                [] => {}
                [only] => self.nodes[only].unranked_from = Some(rank),
                _ => self.rank(&tied_accounts, rank),
            }
            rank -= users_below;
            tied_accounts.clear();
        }
        if let [only] = *accounts {
            self.nodes[only].ranked = below;
        }
    }
}
