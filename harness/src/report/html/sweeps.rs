//! A chart for each sweep: the measure that ranks, against the values tried.

use std::collections::BTreeMap;

use crate::Error;
use crate::plot::{Chart, LineChart};
use crate::ranking::results::Results;
use crate::ranking::standings::Standings;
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
    if all.len() > 1 {
        let ranked = all.iter().flat_map(|at| at.ranking().iter().map(move |row| (at, row)));
        let points =
            ranked.map(|(at, row)| (row.name().into(), at.load_factor(), row.estimate(measure)));
        let mut chart = chart("load factor", measure, lines(points), "");
        for (name, reference) in
            [("alone", Standings::alone as fn(_) -> _), ("pooled", Standings::pooled)]
        {
            let point = |at| Some((Standings::load_factor(at), reference(at)?.mean(measure)));
            let mut points: Vec<_> = all.iter().filter_map(point).collect();
            points.sort_by(|a, b| a.0.total_cmp(&b.0));
            chart = chart.reference(name, points);
        }
        charts.push(chart);
    }
    for parameter in results.design.swept() {
        for standings in all {
            let points = standings.ranking().iter().filter_map(|row| {
                let entry = &results.design.entries[row.entry];
                let value = number(entry.swept.get(parameter)?)?;
                Some((entry.name_without(parameter), value, row.estimate(measure)))
            });
            let lines = lines(points);
            let at = format!(" at load {}", standings.load_factor());
            if !lines.is_empty() {
                charts.push(chart(parameter, measure, lines, if all.len() > 1 { &at } else { "" }));
            }
        }
    }
    charts.iter().map(Chart::to_svg).collect()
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
        .fold(chart, |chart, (name, points)| chart.series(name, points))
}
