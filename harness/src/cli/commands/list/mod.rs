//! `gridweave list`.

mod markdown;
mod plain;

use gridweave_core::{Catalog, PolicyInfo, Role, catalog};
use serde_json::{Value, json};

use crate::Error;
use crate::cli::console::{self, Format};
use crate::input::{did_you_mean, quoted};
use crate::output::{Table, row};
use crate::scenario::{BUILT_IN, built_in_text};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Show only this role, or this policy with its whole description
    name: Option<String>,
    /// Print the policies as a Markdown page
    #[arg(long)]
    markdown: bool,
    /// Print a built-in scenario instead, to copy and edit
    #[arg(long, value_name = "NAME", conflicts_with_all = ["name", "markdown"])]
    #[arg(value_parser = clap::builder::PossibleValuesParser::new(BUILT_IN))]
    scenario: Option<String>,
}

pub(crate) fn execute(args: Args, format: Format) -> Result<(), Error> {
    if format != Format::Table && (args.markdown || args.scenario.is_some()) {
        return Err(Error::input("`--markdown` and `--scenario` print text: leave out `--format`"));
    }
    if let Some(text) = args.scenario.as_deref().and_then(built_in_text) {
        return console::print(text);
    }
    let policies = select(catalog()?, args.name.as_deref())?;
    let is_whole = args.name.as_deref() == Some(policies[0].name);
    match format {
        Format::Table if args.markdown => console::print(markdown::page(&policies)),
        Format::Table => console::print(plain::page(&policies, is_whole)),
        Format::Json => console::print_json(&document(&policies)),
        Format::Csv => console::print_table(&table(&policies), format),
    }
}

/// At least one policy.
fn select<'a>(all: &'a Catalog, name: Option<&str>) -> Result<Vec<&'a PolicyInfo>, Error> {
    let Some(name) = name else { return Ok(all.iter().collect()) };
    let meant: Vec<_> = all.iter().filter(|policy| policy.is_called(name)).collect();
    if meant.is_empty() {
        let names =
            Role::ALL.map(Role::name).into_iter().chain(all.iter().map(|policy| policy.name));
        let advice = did_you_mean(name, names);
        return Err(Error::input(format!("{} is no policy and no role: {advice}", quoted(name))));
    }
    Ok(meant)
}

fn document(policies: &[&PolicyInfo]) -> Value {
    let entry = |policy: &&PolicyInfo| {
        let parameters = policy.parameters.iter().map(|parameter| {
            json!({"name": parameter.name, "default": parameter.default, "meaning": parameter.meaning})
        });
        json!({
            "name": policy.name,
            "role": policy.role,
            "crate": policy.package,
            "summary": policy.summary,
            "description": policy.description,
            "partner": policy.partner,
            "parameters": Vec::from_iter(parameters),
        })
    };
    let mut document = json!({"format": 1});
    for role in Role::ALL {
        let of_role = policies.iter().filter(|policy| policy.role == role);
        document[role.name()] = of_role.map(entry).collect();
    }
    document
}

fn table(policies: &[&PolicyInfo]) -> Table {
    let mut table = Table::new(["role", "name", "crate", "partner", "parameters", "summary"]);
    for policy in policies {
        let PolicyInfo { role, name, package, partner, parameters, summary, .. } = policy;
        let defaults =
            parameters.iter().map(|known| format!("{}={}", known.name, shown(&known.default)));
        let defaults = Vec::from_iter(defaults).join(" ");
        table.push(row![role.name(), *name, *package, *partner, defaults, &**summary]);
    }
    table
}

/// The policies of each role that has any, under a heading.
fn by_role<'p>(policies: &[&'p PolicyInfo]) -> Vec<(String, Vec<&'p PolicyInfo>)> {
    let heading = |plural: &str| plural[..1].to_uppercase() + &plural[1..];
    let groups = policies.chunk_by(|a, b| a.role == b.role);
    groups.map(|group| (heading(group[0].role.info().plural), group.to_vec())).collect()
}

/// The first of the `earlier` policies that has just the parameters of this one, if it has any.
fn same_parameters(policy: &PolicyInfo, earlier: &[&PolicyInfo]) -> Option<&'static str> {
    let twin = earlier.iter().find(|other| other.parameters == policy.parameters);
    twin.filter(|_| !policy.parameters.is_empty()).map(|twin| twin.name)
}

fn shown(default: &Value) -> String {
    if default.is_null() { "unset".to_owned() } else { default.to_string() }
}
