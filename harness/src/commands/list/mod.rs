//! `gridweave list`.

mod layout;
mod markdown;
mod plain;

use gridweave_core::{Catalog, PolicyInfo, Role};
use serde_json::{Value, json};

use self::layout::shown;
use super::context::Context;
use super::request::{Command, Outcome};
use crate::Error;
use crate::input::{did_you_mean, quoted};
use crate::output::{Table, row};
use crate::render::report::{Format, ShortReport};
use crate::scenario::{BUILT_IN, built_in_text};

/// List every policy, with its parameters and defaults
#[derive(Debug, clap::Args)]
pub(crate) struct Request {
    /// Show only this role, or this policy with its whole description
    name: Option<String>,
    /// Print the policies as a Markdown page
    #[arg(long)]
    markdown: bool,
    /// Print a built-in scenario instead, to copy and edit
    #[arg(long, value_name = "NAME", conflicts_with_all = ["name", "markdown"])]
    #[arg(value_parser = clap::builder::PossibleValuesParser::new(BUILT_IN))]
    scenario: Option<String>,
    #[arg(from_global)]
    format: Format,
}

impl Command for Request {
    const NAME: &str = "list";
    type Report = ShortReport;

    fn execute(self, cx: &Context) -> Result<Outcome<ShortReport>, Error> {
        if self.format != Format::default() && (self.markdown || self.scenario.is_some()) {
            return Err(Error::input(
                "`--markdown` and `--scenario` print text: leave out `--format`",
            ));
        }
        let policies = select(&cx.catalog, self.name.as_deref())?;
        let text = match self.scenario.as_deref().and_then(built_in_text) {
            Some(scenario) => scenario.into(),
            None if self.markdown => markdown::page(&policies),
            None => plain::page(&policies, self.name.as_deref() == Some(policies[0].name)),
        };
        Ok(Outcome::new(ShortReport {
            text,
            document: document(&policies),
            table: Some(table(&policies)),
        }))
    }
}

/// At least one policy.
fn select<'a>(all: &'a Catalog, name: Option<&str>) -> Result<Vec<&'a PolicyInfo>, Error> {
    let Some(name) = name else { return Ok(all.iter().collect()) };
    if let Some(role) = Role::ALL.into_iter().find(|role| role.name() == name.replace('-', "_")) {
        return Ok(all.of(role).collect());
    }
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
