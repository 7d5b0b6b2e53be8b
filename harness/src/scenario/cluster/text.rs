//! A site as the text of a scenario.

use gridweave_core::Site;
use serde::Serialize;
use serde_json::Value;
use toml::ser::ValueSerializer;

use super::LicenseTable;
use crate::Error;
use crate::scenario::Scenario;
use crate::scenario::file::without_nulls;
use crate::scenario::site_table::SiteTable;

impl Scenario {
    /// A `[[site]]` table that reads back as `site`, and a `[[license]]` table for each of its licenses.
    ///
    /// Its reservations and outages are on this scenario's clock. They are written as dates if the logs
    /// have any, so that they hold for another window of the logs too.
    pub(crate) fn site_text(&self, site: &Site) -> Result<String, Error> {
        let own = self.plan.sites.iter().position(|own| own.name == site.name);
        let table = SiteTable::of(site, self.plan.dates.of(own));
        let mut text = table_text("site", &table)?;
        for license in LicenseTable::all(site) {
            text += "\n";
            text += &table_text("license", &license)?;
        }
        Ok(text)
    }
}

/// Each key has a line, and so has each table in a list.
fn table_text(name: &str, table: &impl Serialize) -> Result<String, Error> {
    let keys = without_nulls(serde_json::to_value(table).map_err(Error::failure)?);
    let mut text = format!("[[{name}]]\n");
    for (key, value) in keys.as_object().into_iter().flatten() {
        let value = match value.as_array() {
            Some(tables) if tables.iter().any(Value::is_object) => {
                let lines = tables.iter().map(|table| Ok(format!("  {},\n", inline(table)?)));
                format!("[\n{}]", lines.collect::<Result<String, Error>>()?)
            }
            _ => inline(value)?,
        };
        text += &format!("{key} = {value}\n");
    }
    Ok(text)
}

fn inline(value: &Value) -> Result<String, Error> {
    let mut text = String::new();
    value.serialize(ValueSerializer::new(&mut text)).map_err(Error::failure)?;
    Ok(text)
}
