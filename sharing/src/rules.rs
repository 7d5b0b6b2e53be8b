//! The parameters of neighborhood formation.

use crate::error::require;
use crate::{Criterion, Error};

/// Views hold this many organizations unless told otherwise.
pub(crate) const DEFAULT_VIEW: usize = 100;

/// How an [`Organization`](crate::Organization) forms its neighbor set.
///
/// The default is the paper's experiment (n = 10, r = 1, ranked by amount) with views capped at
/// 100.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rules {
    pub(crate) neighbors: usize,
    pub(crate) replace: usize,
    pub(crate) view: usize,
    pub(crate) criterion: Criterion,
    pub(crate) memory: f64,
}

impl Default for Rules {
    fn default() -> Self {
        Self {
            neighbors: 10,
            replace: 1,
            view: DEFAULT_VIEW,
            criterion: Criterion::Amount,
            memory: 0.0,
        }
    }
}

impl Rules {
    /// A set of at most `neighbors` (n), in which each selection frees `replace` (r) places.
    ///
    /// The view is capped at 100 or 2n, whichever is larger.
    ///
    /// # Errors
    ///
    /// If `neighbors` is 0 or `replace` exceeds it.
    pub fn new(neighbors: usize, replace: usize) -> Result<Self, Error> {
        require(neighbors >= 1, "neighbors", neighbors as f64, "at least 1")?;
        let range = format_args!("at most neighbors ({neighbors})");
        require(replace <= neighbors, "replace", replace as f64, range)?;
        let view = DEFAULT_VIEW.max(neighbors.saturating_mul(2));
        Ok(Self { neighbors, replace, view, ..Self::default() })
    }

    /// Caps the local view at `view` organizations.
    ///
    /// # Errors
    ///
    /// If the view could not fill the neighbor set.
    pub fn with_view(self, view: usize) -> Result<Self, Error> {
        let range = format_args!("at least neighbors ({})", self.neighbors);
        require(view >= self.neighbors, "view", view as f64, range)?;
        Ok(Self { view, ..self })
    }

    /// Lets views grow without limit, as in the paper. Each soon holds everyone, so memory is
    /// quadratic in the number of organizations.
    #[must_use]
    pub fn with_uncapped_view(self) -> Self {
        Self { view: usize::MAX, ..self }
    }

    /// Ranks neighbors by `criterion`.
    #[must_use]
    pub fn with_criterion(self, criterion: Criterion) -> Self {
        Self { criterion, ..self }
    }

    /// Carries the share `memory` of each neighbor's record into the next round. The default, 0,
    /// ranks by the last round alone; more suits demand that is rarer than once a round.
    ///
    /// # Errors
    ///
    /// If `memory` is not between 0 and 1.
    pub fn with_memory(self, memory: f64) -> Result<Self, Error> {
        require((0.0..=1.0).contains(&memory), "memory", memory, "between 0 and 1")?;
        Ok(Self { memory, ..self })
    }

    /// The largest size of a neighbor set, n.
    pub fn neighbors(&self) -> usize {
        self.neighbors
    }

    /// The places that a selection frees, r.
    pub fn replace(&self) -> usize {
        self.replace
    }
}
