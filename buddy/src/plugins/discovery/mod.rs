//! The Discovery `buddy`: building its instances from its parameters.

mod builder;
mod finder;
mod founding;
mod load;
mod parameters;
mod record;
mod wider;

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use gridweave_core::{ParameterError, Setup, Site, Span};

use finder::Finder;
use parameters::Rules;
pub use parameters::{Buddy, Cycle};

gridweave_core::register!(
    discovery,
    "buddy",
    Buddy,
    build = Buddy::build,
    partner = "deadline-chain"
);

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
        let rules = Rc::new(Rules { parameters: self.clone(), weights, minimum });
        let founding = Rc::new(OnceCell::new());

        // Numbering the sets of tags only spares the records the words.
        let mut kinds = BTreeMap::new();
        let finders = sites.iter().map(|site| {
            let unused = kinds.len() as u32;
            let kind = *kinds.entry(&site.tags).or_insert(unused);
            let attributes = names.iter().map(|name| attribute(site, name)).collect();
            Finder::new(Rc::clone(&rules), Rc::clone(&founding), site, kind, attributes)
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
