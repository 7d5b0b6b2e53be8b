//! The HTML report of a comparison: one file that needs no network.
//!
//! The answer and the ranking are plain HTML. A script draws the charts for the row that the reader
//! picks, from data in the page.

mod data;
mod sweeps;

use minijinja::{Environment, Value, context};

use crate::Error;
use crate::output::{Cell, Table};
use crate::ranking::results::Results;
use crate::ranking::standings::Standings;
use crate::scenario::measure::Measure;

const TEMPLATE: &str = include_str!("page.html");
const STYLE: &str = include_str!("style.css");
const SCRIPT: &str = concat!(include_str!("charts.js"), include_str!("page.js"));

const COLUMNS: [Measure; 9] = {
    use Measure::*;
    [Wait, P99, Slowdown, Cost, SiteLoss, Messages, DeadlineMisses, LockWait, Undone]
};

pub(crate) fn page(results: &Results) -> Result<String, Error> {
    let provenance = &results.provenance;
    let standings = results.standings();
    let context = context! {
        version => provenance.version.as_str(),
        scenario => provenance.scenario.as_str(),
        text => provenance.text.as_str(),
        command => provenance.command.as_str(),
        fingerprint => results.design.fingerprint.as_str(),
        scope => results.scope(),
        legend => standings.first().map(Standings::legend),
        loads => standings.iter().map(|at| load(at, results.sweeps_load())).collect::<Value>(),
        varies => if results.design.variants.is_empty() { "Load factor" } else { "Setting" },
        caveats => results.caveats(),
        failures => results.failures().iter().map(ToString::to_string).collect::<Value>(),
        sweeps => sweeps::charts(results)?,
        // With no `<` in it, no name can end the script element that holds it.
        data => data::of(results).to_string().replace('<', r"\u003c"),
        style => STYLE,
        script => SCRIPT,
    };
    render(TEMPLATE, context)
}

/// Fills a template, which may include `frame.html`. Every value is escaped, unless it is marked `safe`.
pub(super) fn render(template: &str, context: Value) -> Result<String, Error> {
    let mut templates = Environment::new();
    // The names' ending turns on the escaping of HTML.
    let page = templates
        .add_template("frame.html", include_str!("frame.html"))
        .and_then(|()| templates.add_template("sheet.css", include_str!("sheet.css")))
        .and_then(|()| templates.render_named_str("page.html", template, context));
    page.map_err(|error| Error::failure(format!("cannot make the report: {error}")))
}

fn load(standings: &Standings, sweeps_load: bool) -> Value {
    let table = standings.table(&COLUMNS);
    let rows = standings.rows().zip(table.rows());
    let rows =
        rows.map(|(row, own)| context! { reference => row.rank().is_none(), cells => cells(own) });
    context! {
        factor => match standings.swept.is_empty() {
            true => standings.load_factor().to_string(),
            false => standings.setting(sweeps_load),
        },
        answer => standings.answer(),
        remarks => standings.remarks(),
        header => table.header().to_vec(),
        rows => rows.collect::<Value>(),
        period_title => standings.period_title(),
        periods => standings.period_table().as_ref().map(self::table),
    }
}

pub(super) fn table(table: &Table) -> Value {
    let rows = table.rows().iter().map(|row| cells(row));
    context! { header => table.header().to_vec(), rows => rows.collect::<Value>() }
}

fn cells(row: &[Cell]) -> Value {
    row.iter().map(|cell| context! { text => cell.to_string(), key => cell.as_number() }).collect()
}
