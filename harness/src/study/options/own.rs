//! The user's own `[[option]]` tables.

use gridweave_core::{Policy, Role};
use serde_json::{Map, Value};

use super::{Candidate, Kind, nodes};
use crate::Error;
use crate::input::quoted;
use crate::runs::grid::design::spell;
use crate::runs::grid::sweep::Subject;
use crate::scenario::spec::roles::{is_inherited, of_sites};
use crate::scenario::spec::{OptionTable, PolicyKey, site_ranges};
use crate::scenario::{Parameter, Scenario};
use crate::study::model::{Model, keep_apart};

pub(in crate::study) fn options(model: &Model) -> Result<Vec<Candidate>, Error> {
    let tables = &model.scenario.spec().option;
    if tables.is_empty() {
        return Ok(Vec::new());
    }
    let base = model.scenario.patched(keep_apart)?;
    let option = |(index, table): (usize, &OptionTable)| {
        let mut keys = Map::new();
        table.set.iter().for_each(|(name, value)| flatten(name.clone(), value, &mut keys));
        let refuse = |cause: String| base.error_at(&OptionTable::path(index).key("set"), cause);
        let scenario = patched(&base, &keys)
            .map_err(|error| refuse(format!("with {}: {error}", spell(&keys))))?;
        if let Some(difference) = scenario.difference_in_jobs(&base)? {
            return Err(refuse(format!(
                "options are weighed on the same jobs, but {difference}. `compare --sweep` takes such keys"
            )));
        }
        let action = format!("Go ahead with \"{}\"", &*table.name);
        let mut option = Candidate::new(Kind::Own, table.name.to_string(), action, scenario)?;
        option.details.push(format!("It sets {}.", spell(&keys)));
        option.obstacles = model
            .known_system
            .map(|own| own.obstacles(&base, &option.scenario))
            .unwrap_or_default();
        Ok(Candidate { stated_cost: table.yearly_cost, steps: keys.len(), ..option })
    };
    tables.iter().enumerate().map(option).collect()
}

/// TOML reads `site.north.cores = 640` without quotes as tables within tables.
fn flatten(name: String, value: &Value, keys: &mut Map<String, Value>) {
    let is_path = |table: &&Map<_, _>| !table.is_empty() && !table.contains_key("type");
    match value.as_object().filter(is_path) {
        Some(table) => {
            table.iter().for_each(|(key, value)| flatten(format!("{name}.{key}"), value, keys))
        }
        None => _ = keys.insert(name, value.clone()),
    }
}

fn patched(base: &Scenario, keys: &Map<String, Value>) -> Result<Scenario, Error> {
    let (mut paths, mut parameters, mut sizes) = (Map::new(), Vec::new(), Vec::new());
    for (name, value) in keys {
        match Subject::named(name).map_err(Error::input)? {
            Subject::Load => _ = paths.insert("load_factor".into(), value.clone()),
            Subject::Parameter(parameter) => parameters.push((parameter, value)),
            Subject::Key(path) => match resized(base, &path, value) {
                Some(size) => sizes.push(size),
                None => _ = paths.insert(for_every_site(path), value.clone()),
            },
        }
    }
    let scenario = base.patched(|spec| {
        for (table, id, cores) in sizes {
            nodes::resize(&mut spec.site[table], &base.sites()[id], cores);
        }
    })?;
    let with = |scenario, (parameter, value)| with_parameter(&scenario, &parameter, value);
    parameters.into_iter().try_fold(scenario.with_keys(&paths)?, with)
}

/// A site may have a queue or an order of its own, if only from its fit, and then ignores the scenario's.
fn for_every_site(path: String) -> String {
    let is_of_queue = |role: Role| is_inherited(role) && role.name() == path;
    if path == "queue" || Role::ALL.into_iter().any(is_of_queue) {
        format!("site.{path}")
    } else {
        path
    }
}

/// If the key gives cores to a site that has nodes, as a fitted one may: its table, its id and the cores.
fn resized(base: &Scenario, path: &str, value: &Value) -> Option<(usize, usize, u32)> {
    let cores = value.as_u64()?.try_into().ok().filter(|cores| (1..=10_000_000).contains(cores))?;
    site_ranges(&base.spec().site).enumerate().find_map(|(place, (table, _, ids))| {
        let is_meant = path == format!("site.{}.cores", &*table.name)
            || path == "site.cores" && base.spec().site.len() == 1;
        (is_meant && table.nodes.is_some()).then_some((place, ids.start, cores))
    })
}

fn with_parameter(
    scenario: &Scenario,
    parameter: &Parameter,
    value: &Value,
) -> Result<Scenario, Error> {
    let mut owners: Vec<(Option<usize>, Policy)> = Vec::new();
    for (table, (.., ids)) in site_ranges(&scenario.spec().site).enumerate() {
        for (role, own) in of_sites()
            .filter_map(|role| Some((role, scenario.sites()[ids.start].own_policy(role)?)))
        {
            owners.push((Some(table), scenario.catalog().chosen(role, own)?));
        }
    }
    owners.extend(scenario.own_policies()?.all().iter().map(|policy| (None, policy.clone())));
    let mut changed = Vec::new();
    for (table, policy) in owners.iter().filter(|(_, policy)| parameter.is_of(policy.info())) {
        let refuse = |cause| Error::input(format!("{}: {cause}", quoted(&parameter.to_string())));
        changed.push((*table, parameter.set(policy, value).map_err(refuse)?));
    }
    if changed.is_empty() {
        return Err(Error::input(parameter.why_unused(owners.iter().map(|(_, policy)| policy))));
    }
    scenario.patched(|spec| {
        for (table, policy) in changed {
            let keys = table.map_or(&mut spec.policies, |table| &mut spec.site[table].policies);
            keys.insert(policy.role(), PolicyKey::Table(policy.choice()));
        }
    })
}
