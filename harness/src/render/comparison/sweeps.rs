//! A chart for each sweep: the measure that ranks, against the values tried.

use std::collections::BTreeMap;

use crate::Error;
use crate::plot::{Chart, LineChart, Style};
use crate::ranking::results::Results;
use crate::ranking::standings::Standings;
use crate::runs::grid::design::{Design, spell};
use crate::scenario::measure::Measure;
use crate::scenario::parse_span;
use crate::stats::Estimate;

/// More lines than this cannot be told apart, so only the best are drawn.
const MOST_LINES: usize = 8;

type Line = (String, Vec<(f64, Estimate)>);

/// As SVG. A parameter whose values are not numbers or durations has only its rows in the ranking.
pub(super) fn charts(results: &Results) -> Result<Vec<String>, Error> {
    let measure = results.design.rank_by;
    let mut charts = Vec::new();
    let all = results.standings();
    let keys = all.iter().take(1).flat_map(|standings| standings.swept.keys());
    let keys = keys.filter(|key| *key != Design::TRACE);
    for key in keys.map(Some).chain(results.sweeps_load().then_some(None)) {
        charts.extend(across_settings(results, key));
    }
    for parameter in results.design.swept() {
        for standings in all {
            let points = standings.ranking().iter().filter_map(|row| {
                let entry = &results.design.entries[row.entry];
                let value = number(entry.swept.get(parameter)?)?;
                Some((entry.name_without(parameter), value, row.estimate(measure)))
            });
            let lines = lines(points);
            let at = format!(" at {}", standings.setting(results.sweeps_load()));
            if !lines.is_empty() {
                charts.push(chart(parameter, measure, lines, if all.len() > 1 { &at } else { "" }));
            }
        }
    }
    charts.iter().map(Chart::to_svg).collect()
}

/// Against a key of the scenario, or else the load: a chart for each choice of the other settings.
fn across_settings(results: &Results, key: Option<&String>) -> Vec<LineChart> {
    let measure = results.design.rank_by;
    let mut groups = BTreeMap::<_, Vec<(f64, &Standings)>>::new();
    for standings in results.standings() {
        let mut others = standings.swept.clone();
        let x = match key {
            Some(key) => others.shift_remove(key).as_ref().and_then(number),
            None => Some(standings.load_factor()),
        };
        if key.is_some() && results.sweeps_load() {
            others.insert("load".into(), standings.load_factor().into());
        }
        x.into_iter().for_each(|x| groups.entry(spell(&others)).or_default().push((x, standings)));
    }
    let draw = |(others, mut all): (String, Vec<(f64, &Standings)>)| {
        let ranked = all.iter().flat_map(|&(x, at)| at.ranking().iter().map(move |row| (x, row)));
        let lines = lines(ranked.map(|(x, row)| (row.name().into(), x, row.estimate(measure))));
        let suffix = if others.is_empty() { others } else { format!(" at {others}") };
        let mut chart = chart(key.map_or("load factor", String::as_str), measure, lines, &suffix);
        all.sort_by(|a, b| a.0.total_cmp(&b.0));
        for reference in [Standings::alone, Standings::pooled, Standings::omniscient] {
            let points = all.iter().filter_map(|&(x, at)| Some((x, reference(at)?.mean(measure))));
            if let Some(name) = all.iter().find_map(|(_, at)| Some(at.label(reference(at)?))) {
                chart = chart.add(Style::Dashed, name, points);
            }
        }
        chart
    };
    groups.into_iter().filter(|(_, all)| all.len() > 1).map(draw).collect()
}

/// A duration counts as its seconds.
fn number(value: &serde_json::Value) -> Option<f64> {
    let seconds = || Some(parse_span(value.as_str()?).ok()?.as_secs_f64());
    value.as_f64().or_else(seconds)
}

/// Joins the points that have the same name. Lines keep the order of their first points.
fn lines(points: impl Iterator<Item = (String, f64, Estimate)>) -> Vec<Line> {
    let (mut lines, mut index) = (Vec::<Line>::new(), BTreeMap::new());
    for (name, x, y) in points {
        let line = *index.entry(name.clone()).or_insert_with(|| {
            lines.push((name, Vec::new()));
            lines.len() - 1
        });
        lines[line].1.push((x, y));
    }
    lines.iter_mut().for_each(|(_, points)| points.sort_by(|a, b| a.0.total_cmp(&b.0)));
    lines
}

fn chart(subject: &str, measure: Measure, lines: Vec<Line>, suffix: &str) -> LineChart {
    let some =
        if lines.len() > MOST_LINES { format!(", best {MOST_LINES}") } else { String::new() };
    let title = format!("The {} by {subject}{suffix}{some}", measure.title());
    let chart = LineChart::new(title, subject, measure.heading());
    lines
        .into_iter()
        .take(MOST_LINES)
        .fold(chart, |chart, (name, points)| chart.series(&name, points))
}
