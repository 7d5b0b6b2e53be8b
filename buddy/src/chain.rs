//! The deadline chain of the paper's Figure 3.

/// One job's walk along the chain: the local resource, then each buddy in order, until one is
/// expected to turn the job around in time.
///
/// [`Chain::walk`] does it in one call. Where each answer arrives in a message, keep the chain and
/// feed it with [`Chain::consider`]. `Id` names a resource and `T` is any measure of time.
///
/// ```
/// use gridweave_buddy::{Chain, Placement};
///
/// let expected = |name: &&str| Some(if *name == "tokyo" { 12.0 } else { 40.0 });
/// let placement = Chain::new(15.0).walk(["paris", "denver", "tokyo"], expected);
/// assert_eq!(placement, Placement::Buddy { rank: 1, host: "tokyo" });
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Chain<Id, T> {
    desired: T,
    best: Option<(Id, T)>,
}

/// Where the chain puts a job.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placement<Id> {
    /// The local resource meets the deadline.
    Local,
    /// A buddy is the first to meet it.
    Buddy {
        /// 0 for the first buddy, 1 for the second, and so on.
        rank: usize,
        /// The buddy.
        host: Id,
    },
    /// None meets it. Reject the job, settle for the best seen, or search further.
    Missed {
        /// The resource with the shortest turnaround, if any can run the job at all.
        best_seen: Option<Id>,
    },
}

impl<Id: Clone, T: PartialOrd> Chain<Id, T> {
    /// Starts the chain for a job that should be turned around within `desired`.
    pub fn new(desired: T) -> Self {
        Self { desired, best: None }
    }

    /// Notes the turnaround expected at `host`, and says whether it meets the deadline.
    pub fn consider(&mut self, host: Id, expected: T) -> bool {
        let meets = expected <= self.desired;
        // A value that has no order, such as NaN, must not hold the place of the best.
        let ordered = expected.partial_cmp(&self.desired).is_some();
        if ordered && self.best.as_ref().is_none_or(|(_, best)| expected < *best) {
            self.best = Some((host, expected));
        }
        meets
    }

    /// The resource with the shortest turnaround so far, and that turnaround. Of equals, the one
    /// considered first.
    pub fn best_seen(&self) -> Option<(&Id, &T)> {
        self.best.as_ref().map(|(host, expected)| (host, expected))
    }

    /// Asks `expected` about each resource of `chain`, which is the local one and then its buddies,
    /// and stops at the first that meets the deadline. `None` means that a resource is unavailable
    /// or cannot run the job.
    pub fn walk(
        mut self,
        chain: impl IntoIterator<Item = Id>,
        mut expected: impl FnMut(&Id) -> Option<T>,
    ) -> Placement<Id> {
        for (link, host) in chain.into_iter().enumerate() {
            if expected(&host).is_some_and(|turnaround| self.consider(host.clone(), turnaround)) {
                return match link.checked_sub(1) {
                    None => Placement::Local,
                    Some(rank) => Placement::Buddy { rank, host },
                };
            }
        }
        Placement::Missed { best_seen: self.best.map(|(host, _)| host) }
    }
}
