//! What a scenario may say about `weave`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Jobs queue at home, and idle cores anywhere go to the smallest that wait. A site that sharing has not
/// helped takes its cores back from its guests.
///
/// It needs no directory. A site with waiting jobs leaves requests at others, keeps them up to date, and
/// offers its jobs when it is invited. A guest is admitted only if it starts at once. A site that fails
/// a job, or that claims to be idle when it has just taken one, gets no more.
#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
pub(super) struct Parameters {
    /// A site with fewer cores is asked for none, since one guest would stop all its own work.
    pub(super) smallest_lender: u32,
    /// What a site may spend on messages for each of its jobs. Beyond that it keeps only one request.
    #[schemars(range(min = 0))]
    pub(super) budget: f64,
    /// Whether a site tells its hosts of a new job that is easier to start than those they know of.
    pub(super) restates: bool,
    /// How many hosts with free cores a site remembers, to offer a new job there without an invitation.
    #[schemars(range(max = 1000))]
    pub(super) memory: u32,
    /// Whether a site evicts the guests that keep its jobs waiting, unless these have so far waited less
    /// than they would have alone.
    pub(super) guards: bool,
    /// Whether a waiting job takes the place of guests that have only just started, ahead of its turn.
    /// On a machine that often drains for very wide jobs, this shortens most waits and lengthens theirs.
    pub(super) displaces: bool,
    /// Whether a large job that could run elsewhere lets the others at its home go first, for up to four days.
    pub(super) yields: bool,
}

impl Default for Parameters {
    fn default() -> Self {
        Self {
            smallest_lender: 2,
            budget: 4.5,
            restates: true,
            memory: 8,
            guards: true,
            displaces: true,
            yields: true,
        }
    }
}
