//! `gridweave list`.

mod markdown;
mod plain;

use serde_json::{Value, json};

use crate::Error;
use crate::cli::console::{self, Format};
use crate::input::{did_you_mean, quoted};
use crate::output::{Table, row};
use crate::scenario::{BUILT_IN, Entry, built_in_text};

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
    let all = Entry::all()?;
    let policies = select(&all, args.name.as_deref())?;
    let is_whole = args.name.as_deref() == Some(policies[0].name);
    match format {
        Format::Table if args.markdown => console::print(markdown::page(&policies)),
        Format::Table => console::print(plain::page(&policies, is_whole)),
        Format::Json => console::print_json(&document(&policies)),
        Format::Csv => console::print_table(&table(&policies), format),
    }
}

/// At least one policy.
fn select<'a>(all: &'a [Entry], name: Option<&str>) -> Result<Vec<&'a Entry>, Error> {
    let Some(name) = name else { return Ok(all.iter().collect()) };
    let is_meant = |policy: &&Entry| policy.name == name || policy.part == name;
    let meant: Vec<_> = all.iter().filter(is_meant).collect();
    if meant.is_empty() {
        let names = Entry::parts().chain(all.iter().map(|policy| policy.name));
        let advice = did_you_mean(name, names);
        return Err(Error::input(format!("{} is no policy and no role: {advice}", quoted(name))));
    }
    Ok(meant)
}

fn document(policies: &[&Entry]) -> Value {
    let entry = |policy: &&Entry| {
        let parameters = policy.parameters.iter().map(|parameter| {
            json!({"name": parameter.name, "default": parameter.default, "meaning": parameter.meaning})
        });
        json!({
            "name": policy.name,
            "role": policy.part,
            "crate": policy.package,
            "summary": policy.summary,
            "description": policy.description,
            "partner": policy.partner,
            "parameters": Vec::from_iter(parameters),
        })
    };
    let mut document = json!({"format": 1});
    for role in Entry::parts() {
        let of_role = policies.iter().filter(|policy| policy.part == role);
        document[role] = of_role.map(entry).collect();
    }
    document
}

fn table(policies: &[&Entry]) -> Table {
    let mut table = Table::new(["role", "name", "crate", "partner", "parameters", "summary"]);
    for policy in policies {
        let Entry { part, name, package, partner, parameters, summary, .. } = policy;
        let defaults =
            parameters.iter().map(|known| format!("{}={}", known.name, shown(&known.default)));
        let defaults = Vec::from_iter(defaults).join(" ");
        table.push(row![*part, *name, *package, *partner, defaults, *summary]);
    }
    table
}

/// The policies of each role that has any, under a heading.
fn by_role<'p>(policies: &[&'p Entry]) -> Vec<(&'static str, Vec<&'p Entry>)> {
    let heading = |role| match role {
        "scheduler" => "Schedulers",
        "discovery" => "Discovery policies",
        "mutex" => "Mutex policies",
        "priority" => "Queue orders",
        "filter" => "Filters",
        other => other,
    };
    let groups = policies.chunk_by(|a, b| a.part == b.part);
    groups.map(|group| (heading(group[0].part), group.to_vec())).collect()
}

/// The first of the `earlier` policies that has just the parameters of this one, if it has any.
fn same_parameters(policy: &Entry, earlier: &[&Entry]) -> Option<&'static str> {
    let twin = earlier.iter().find(|other| other.parameters == policy.parameters);
    twin.filter(|_| !policy.parameters.is_empty()).map(|twin| twin.name)
}

fn shown(default: &Value) -> String {
    if default.is_null() { "unset".to_owned() } else { default.to_string() }
}
