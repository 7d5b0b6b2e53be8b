//! The tables `[costs]` and `[[option]]`, which only a study reads.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::invalid::Invalid;
use super::values::Name;
use crate::input::{KeyPath, quoted};

/// The prices by which a study weighs its options. It assumes none that is not given.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct CostsTable {
    /// What the prices are in, such as `EUR`.
    pub(crate) currency: Option<String>,
    /// To own one core for a year.
    pub(crate) core_year: Option<f64>,
    /// To own one GPU for a year.
    pub(crate) gpu_year: Option<f64>,
    /// To rent one core for an hour. With this, a study tries a cloud.
    pub(crate) cloud_core_hour: Option<f64>,
    /// A kilowatt-hour, at the sites that have `power`.
    pub(crate) kwh: Option<f64>,
}

/// A change of your own, which a study weighs beside those that it thinks of.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct OptionTable {
    /// What the study calls it.
    pub(crate) name: Name,
    /// A value for each key that it changes. The keys are those that `--sweep` takes, as in
    /// `{ "site.north.cores" = 640 }`.
    pub(crate) set: Map<String, Value>,
    /// What it costs a year beyond today's; by default, worked out from `[costs]`.
    pub(crate) yearly_cost: Option<f64>,
}

/// The name of the option that changes nothing.
pub(crate) const TODAY: &str = "today";

const MOST_MONEY: f64 = 1e15;

impl CostsTable {
    pub(super) fn check(&self) -> Result<(), Invalid> {
        let Self { core_year, gpu_year, cloud_core_hour, kwh, .. } = *self;
        let prices = [
            ("core_year", core_year),
            ("gpu_year", gpu_year),
            ("cloud_core_hour", cloud_core_hour),
            ("kwh", kwh),
        ];
        for (key, price) in prices {
            if let Some(price) = price.filter(|price| !(0.0..=MOST_MONEY).contains(price)) {
                let cause = format!("must be from 0 to 1e15, not {price}");
                return Err(Invalid::at(KeyPath::root().key("costs").key(key), cause));
            }
        }
        Ok(())
    }
}

impl OptionTable {
    pub(crate) fn path(index: usize) -> KeyPath {
        KeyPath::root().key("option").index(index)
    }

    pub(super) fn check_all(tables: &[Self]) -> Result<(), Invalid> {
        for (index, table) in tables.iter().enumerate() {
            let fail = |key, cause: &str| Err(Invalid::at(Self::path(index).key(key), cause));
            if &*table.name == TODAY {
                return fail("name", "`today` is the name of the sites as they are");
            } else if tables[..index].iter().any(|other| other.name == table.name) {
                return fail("name", &format!("{} is used twice", quoted(&table.name)));
            } else if table.set.is_empty() {
                return fail("set", "must have a key to change");
            } else if table
                .yearly_cost
                .is_some_and(|cost| !(0.0..=MOST_MONEY).contains(&cost.abs()))
            {
                return fail("yearly_cost", "must be from -1e15 to 1e15");
            }
        }
        Ok(())
    }
}
