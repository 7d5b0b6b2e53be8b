//! The Discovery `buddy`: its parameters, and what all its instances agree on.

mod builder;
mod finder;
mod founding;
mod load;
mod record;
mod wider;

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use gridweave_core::{ParameterError, Setup, Site, Span};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Method;
use finder::Finder;
use founding::Founding;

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

gridweave_core::register!(
    discovery,
    "buddy",
    Buddy,
    build = Buddy::build,
    partner = "deadline-chain"
);

/// The parameters, with those that are by attribute in the order in which records list attributes.
struct Rules {
    parameters: Buddy,
    weights: Vec<f64>,
    /// The place of each attribute that has a minimum, and the multiple.
    minimum: Vec<(usize, f64)>,
    founding: OnceCell<Founding>,
}

impl Buddy {
    fn build(&self, setup: &mut Setup) -> Result<Vec<Finder>, ParameterError> {
        if self.period < Span::from_secs(1) {
            let problem = format!("must be at least 1s, not {}", self.period);
            return Err(ParameterError::new("period", problem));
        }
        let sites = setup.sites();
        let named = sites.iter().flat_map(|site| site.attributes.keys().map(String::as_str));
        let names: Vec<&str> =
            BTreeSet::from_iter(named.chain(["cores", "speed"])).into_iter().collect();
        let mut weights = vec![1.0; names.len()];
        for (place, weight) in by_place("weights", &self.weights, &names)? {
            weights[place] = weight;
        }
        let minimum = by_place("minimum", &self.minimum, &names)?;
        let rules = Rc::new(Rules {
            parameters: self.clone(),
            weights,
            minimum,
            founding: OnceCell::new(),
        });

        // Numbering the sets of tags only spares the records the words.
        let mut kinds = BTreeMap::new();
        let finders = sites.iter().map(|site| {
            let unused = kinds.len() as u32;
            let kind = *kinds.entry(&site.tags).or_insert(unused);
            let attributes = names.iter().map(|name| attribute(site, name)).collect();
            Finder::new(Rc::clone(&rules), site, kind, attributes)
        });
        Ok(finders.collect())
    }
}

/// A site that does not state an attribute has none of it.
fn attribute(site: &Site, name: &str) -> f64 {
    match (site.attributes.get(name), name) {
        (Some(&stated), _) => stated,
        (None, "cores") => f64::from(site.cores.0),
        (None, "speed") => site.speed,
        (None, _) => 0.0,
    }
}

/// Checks the parameter `key`, and replaces each name in it by its place among `names`.
fn by_place(
    key: &str,
    values: &BTreeMap<String, f64>,
    names: &[&str],
) -> Result<Vec<(usize, f64)>, ParameterError> {
    let check = |(name, &value): (&String, &f64)| match names.binary_search(&name.as_str()) {
        Ok(place) if (0.0..=f64::MAX).contains(&value) => Ok((place, value)),
        Ok(_) => Err(format!("must be finite and 0 or more, but `{name}` is {value}")),
        Err(_) => Err(format!("names `{name}`, but the sites have only {}", names.join(", "))),
    };
    let checked: Result<_, String> = values.iter().map(check).collect();
    checked.map_err(|problem| ParameterError::new(key, problem))
}
