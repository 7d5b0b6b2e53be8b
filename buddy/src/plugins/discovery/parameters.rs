//! What a scenario may say about `buddy`.

use std::collections::BTreeMap;

use gridweave_core::Span;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Method;

/// Gives each site a few buddies: sites that are available at the hours when it is not
/// (Naghibzadeh et al., Figure 2).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Buddy {
    /// How buddies are chosen.
    #[schemars(extend("x-published" = "paper"))]
    pub method: Method,
    /// How many buddies each site has.
    #[schemars(range(min = 1, max = 1000))]
    pub count: usize,
    /// How much a difference in `cores`, `speed` or a site's named attribute matters to the method
    /// `paper`. Each is 1 unless it is given here.
    pub weights: BTreeMap<String, f64>,
    /// The least that a buddy must have of `cores`, `speed` or a named attribute, as a multiple of
    /// what the site itself has.
    pub minimum: BTreeMap<String, f64>,
    /// A site chooses again when its buddies could start less than this share of the jobs that it
    /// offered them. With 0 it chooses only on joining and on reconnecting.
    #[schemars(range(min = 0, max = 1))]
    pub rebuild_below: f64,
    /// How often, at most, a site judges its buddies and publishes the load that it has seen.
    pub period: Span,
    /// The cycle over which a site with no availability profile learns one from its load.
    pub cycle: Cycle,
}

/// The cycle over which [`Buddy`] learns a site's availability.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Cycle {
    /// The 24 hours of a day.
    #[default]
    Day,
    /// The 168 hours of a week.
    Week,
}

impl Default for Buddy {
    fn default() -> Self {
        Self {
            method: Method::default(),
            count: 2,
            weights: BTreeMap::new(),
            minimum: BTreeMap::new(),
            rebuild_below: 0.5,
            period: Span::from_mins(15),
            cycle: Cycle::default(),
        }
    }
}

/// The parameters, with those that are by attribute in the order in which records list attributes.
pub(super) struct Rules {
    pub(super) parameters: Buddy,
    pub(super) weights: Vec<f64>,
    /// The place of each attribute that has a minimum, and the multiple.
    pub(super) minimum: Vec<(usize, f64)>,
}
