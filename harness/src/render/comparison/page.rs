//! The page of a comparison: one file that needs no network.
//!
//! The conclusion and the ranking are plain HTML. A script draws the charts for the row that the
//! reader picks, from data in the page.

use minijinja::{Value, context};

use super::{chart_data, sweeps};
use crate::Error;
use crate::ranking::results::Results;
use crate::ranking::standings::Standings;
use crate::render::html;

const TEMPLATE: &str = include_str!("../html/page.html");
const STYLE: &str = include_str!("../html/style.css");
const SCRIPT: &str = concat!(include_str!("../html/charts.js"), include_str!("../html/page.js"));

pub(super) fn page(results: &Results) -> Result<String, Error> {
    let provenance = &results.provenance;
    let standings = results.standings();
    let context = context! {
        version => provenance.version.as_str(),
        scenario => provenance.scenario.as_str(),
        text => provenance.text.as_str(),
        command => provenance.command.as_str(),
        fingerprint => results.design.fingerprint.as_str(),
        scope => results.scope(),
        legend => results.legend(),
        is_federation => !results.design.is_one_machine,
        logs_title => results.title_of_logs(),
        logs => results.design.each_trace.then(|| html::table(&results.table_of_settings())),
        loads => standings.iter().map(|at| load(at, results.sweeps_load())).collect::<Value>(),
        varies => if results.design.variants.is_empty() { "Load factor" } else { "Setting" },
        caveats => results.caveats(),
        failures => results.failures().iter().map(ToString::to_string).collect::<Value>(),
        sweeps => sweeps::charts(results)?,
        // With no `<` in it, no name can end the script element that holds it.
        data => chart_data::of(results).to_string().replace('<', r"\u003c"),
        style => STYLE,
        script => SCRIPT,
    };
    html::render(TEMPLATE, context)
}

fn load(standings: &Standings, sweeps_load: bool) -> Value {
    let table = standings.long_table();
    let rows = standings.rows().zip(table.rows());
    let rows = rows.map(
        |(row, own)| context! { reference => row.rank().is_none(), cells => html::cells(own) },
    );
    context! {
        factor => match standings.swept.is_empty() {
            true => standings.load_factor().to_string(),
            false => standings.setting(sweeps_load),
        },
        conclusion => standings.conclusion(),
        remarks => standings.remarks(),
        header => table.header().to_vec(),
        rows => rows.collect::<Value>(),
        period_title => standings.period_title(),
        periods => standings.period_table().as_ref().map(html::table),
    }
}
