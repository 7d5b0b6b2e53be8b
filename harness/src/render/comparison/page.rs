//! The page of a comparison: its rows as `results.json` has them, with their sentences and their charts' data.

use serde_json::{Map, Value, json};

use super::chart_data;
use super::json::Line;
use crate::Error;
use crate::ranking::results::Results;
use crate::ranking::row::Row;
use crate::ranking::standings::Standings;
use crate::ranking::verdict::tally;
use crate::render::html::{self, Page};
use crate::runs::grid::design::{Design, Place};
use crate::scenario::parse_span;

/// What a page has room for, over all its rows. The best rows are served first.
struct Room {
    /// In the rows' timelines.
    jobs: usize,
    /// In the rows' tables of sites.
    sites: usize,
}

pub(super) fn page(results: &Results) -> Result<String, Error> {
    let (provenance, design, all) = (&results.provenance, &results.design, results.standings());
    let mut keys = Vec::from_iter(
        all.iter().take(1).flat_map(|at| swept(results, at).into_iter()).map(|(key, _)| key),
    );
    keys.retain(|key| key != Design::TRACE);
    keys.extend(design.swept().into_iter().map(String::from));
    let data = json!({
        "scope": results.scope(),
        "fingerprint": design.fingerprint,
        "scenario_text": provenance.text,
        "is_federation": !design.is_one_machine,
        "measure": design.rank_by.key(),
        "measure_title": design.metric.as_deref().unwrap_or(design.rank_by.title()),
        "is_more_better": design.rank_by.more_is_better(),
        "policies": provenance.summaries,
        "caveats": results.caveats(),
        "failures": Vec::from_iter(results.failures().iter().map(ToString::to_string)),
        "swept": keys,
        "seconds": durations(design),
        "settings": Vec::from_iter((0..all.len()).map(|index| setting(results, index))),
    });
    Page {
        kind: html::COMPARISON,
        scenario: &provenance.scenario,
        command: &provenance.command,
        headline: &all.first().map(Standings::conclusion).unwrap_or_default(),
        text: &results.text(false),
        data,
    }
    .render()
}

/// The values of the scenario's swept keys, and the load if that is swept.
fn swept(results: &Results, standings: &Standings) -> Map<String, Value> {
    let load = results.sweeps_load().then(|| ("load".into(), standings.load_factor().into()));
    standings.swept.clone().into_iter().chain(load).collect()
}

/// The seconds of each swept value that is a duration, by its text.
fn durations(design: &Design) -> Map<String, Value> {
    let of_entries = design.entries.iter().map(|entry| &entry.swept);
    let all = of_entries.chain(design.variants.iter().map(|variant| &variant.swept));
    let texts = all.flat_map(Map::values).filter_map(Value::as_str);
    texts
        .filter_map(|text| Some((text.into(), parse_span(text).ok()?.as_secs_f64().into())))
        .collect()
}

fn setting(results: &Results, setting: usize) -> Value {
    let (standings, count) = (&results.standings()[setting], results.standings().len());
    let mut room = Room { jobs: 100_000 / count, sites: 60_000 / count };
    let mut rows = Vec::from_iter(standings.rows().map(|row| (row, Value::Null)));
    let mut by_need = Vec::from_iter(&mut rows);
    by_need.sort_by_key(|(row, _)| match row.entry == results.design.baseline {
        true => 1,
        false => row.rank().unwrap_or(3),
    });
    for (row, data) in by_need {
        *data = self::row(results, setting, row, &mut room);
    }
    let run = |row: &Row| results.run(Place { setting, seed: 0, entry: row.entry });
    let sites = standings.alone().or(standings.ranking().first()).and_then(run);
    let sites = sites.into_iter().flat_map(|run| &run.results.metrics.sites);
    json!({
        "name": standings.setting(results.sweeps_load()),
        "swept": swept(results, standings),
        "conclusion": standings.conclusion(),
        "remarks": standings.remarks(),
        "intervals": standings.about_intervals(),
        "period_title": standings.period_title(),
        "has_extra_jobs": standings.has_extra_jobs(),
        "sites": Value::from_iter(sites.map(|site| json!({"name": site.name, "cores": site.cores}))),
        "rows": Value::from_iter(rows.into_iter().map(|(_, data)| data)),
    })
}

/// Takes so much of what is left, unless that is used up. So the first to ask is always served.
fn take(left: &mut usize, wanted: usize) -> bool {
    let has_room = *left > 0;
    *left = left.saturating_sub(wanted);
    has_room
}

fn row(results: &Results, setting: usize, row: &Row, room: &mut Room) -> Value {
    let (standings, entry) = (&results.standings()[setting], &results.design.entries[row.entry]);
    let run = results.run(Place { setting, seed: 0, entry: row.entry });
    let run = run.expect("an entry with a failed run has no row");
    let (metrics, detail) = (&run.results.metrics, run.detail.clone().unwrap_or_default());
    let mut data = json!(Line::new(results, standings, row).without_parts());
    data["label"] = standings.label(row).into();
    data["family"] = entry.family.as_str().into();
    data["name_without"] = entry.swept.keys().map(|key| (key, entry.name_without(key))).collect();
    data["is_baseline"] = (row.entry == results.design.baseline).into();
    data["change"] = json!(standings.relative_difference(row));
    data["waits"] = chart_data::waits(&detail);
    data["load"] = chart_data::load(metrics, &detail);
    let timeline = run
        .timeline
        .as_ref()
        .filter(|own| own.job_count() > 0 && take(&mut room.jobs, own.job_count()));
    data["timeline"] = json!(timeline);
    let has_sites = !standings.is_one_machine && !row.sites.is_empty();
    data["tally"] = has_sites.then(|| tally(&row.sites)).into();
    let has_room = has_sites && take(&mut room.sites, row.sites.len());
    data["sites"] = has_room.then(|| chart_data::sites(&row.sites)).into();
    data["lending"] = has_room.then(|| chart_data::lending(metrics, &detail)).into();
    data
}
