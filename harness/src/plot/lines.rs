//! Line charts with confidence intervals.

use plotters::coord::ranged1d::{DefaultFormatting, KeyPointHint};
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;

use super::chart::{Area, Chart, Drawn, FONT, Panel, color, extent, frame, tick};
use crate::Error;
use crate::output::printable;
use crate::stats::Estimate;

/// Lines through points, each with whiskers if it has an interval.
#[derive(Debug, Clone)]
pub(crate) struct LineChart {
    title: String,
    x: Axis,
    y: Axis,
    series: Vec<Series>,
}

#[derive(Debug, Clone)]
struct Series {
    name: String,
    points: Vec<(f64, Estimate)>,
    style: Style,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Style {
    Solid,
    /// Without markers, for a bound, a formula or a paper's own figure.
    Dashed,
    /// A cloud of small dots, without a line.
    Dots,
}

#[derive(Debug, Clone)]
struct Axis {
    label: String,
    logarithmic: bool,
    range: Option<(f64, f64)>,
}

impl LineChart {
    pub(crate) fn new(title: impl Into<String>, x_label: &str, y_label: &str) -> Self {
        let axis = |label| Axis { label: printable(label).into(), logarithmic: false, range: None };
        Self { title: title.into(), x: axis(x_label), y: axis(y_label), series: Vec::new() }
    }

    /// Adds a line. Each y is an [`Estimate`] or a plain number.
    pub(crate) fn series(
        self,
        name: &str,
        points: impl IntoIterator<Item = (f64, impl Into<Estimate>)>,
    ) -> Self {
        self.add(Style::Solid, name, points)
    }

    pub(crate) fn add(
        mut self,
        style: Style,
        name: &str,
        points: impl IntoIterator<Item = (f64, impl Into<Estimate>)>,
    ) -> Self {
        let points = points.into_iter().map(|(x, y)| (x, y.into())).collect();
        self.series.push(Series { name: name.into(), points, style });
        self
    }

    pub(crate) fn log_y(mut self) -> Self {
        self.y.logarithmic = true;
        self
    }

    /// Fixes the y axis, which otherwise fits the data.
    pub(crate) fn y_range(mut self, low: f64, high: f64) -> Self {
        self.y.range = Some((low, high));
        self
    }

    fn visible<'a>(&'a self, series: &'a Series) -> impl Iterator<Item = (f64, Estimate)> + 'a {
        series.points.iter().copied().filter(|(x, y)| self.x.shows(*x) && self.y.shows(y.mean))
    }

    fn plot(&self, area: &Area<'_>) -> Drawn {
        let points = || self.series.iter().flat_map(|series| self.visible(series));
        let x = self.x.scale(points().map(|(x, _)| x));
        let y = self.y.scale(points().flat_map(|(_, y)| [y.low(), y.mean, y.high()]));
        let bottom = y.range().start;
        let mut chart = ChartBuilder::on(area)
            .margin(16)
            .x_label_area_size(44)
            .y_label_area_size(76)
            .build_cartesian_2d(x, y)?;
        chart
            .configure_mesh()
            .light_line_style(TRANSPARENT)
            .bold_line_style(BLACK.mix(0.1))
            .label_style((FONT, 15))
            .x_desc(&self.x.label)
            .y_desc(&self.y.label)
            .x_label_formatter(&|x| tick(*x))
            .y_label_formatter(&|y| tick(*y))
            .draw()?;
        for (index, series) in self.series.iter().enumerate() {
            let line: Vec<_> = self.visible(series).map(|(x, y)| (x, y.mean)).collect();
            let stroke = color(index).stroke_width(2);
            if series.style == Style::Dots {
                let fill = color(index).mix(0.6).filled();
                chart.draw_series(line.into_iter().map(|at| Circle::new(at, 2, fill)))?;
                continue;
            }
            if series.style == Style::Dashed {
                chart.draw_series(DashedLineSeries::new(line, 6, 4, stroke))?;
                continue;
            }
            chart.draw_series(LineSeries::new(line.clone(), stroke))?;
            let uncertain = self.visible(series).filter(|(_, y)| y.low() < y.high());
            chart.draw_series(uncertain.map(|(x, y)| {
                ErrorBar::new_vertical(x, y.low().max(bottom), y.mean, y.high(), color(index), 5)
            }))?;
            if line.len() <= MOST_MARKERS {
                chart.draw_series(line.iter().map(|&at| EmptyElement::at(at) + marker(index)))?;
            }
        }
        Ok(())
    }
}

/// A line with more points than this is a curve, which markers would hide.
const MOST_MARKERS: usize = 40;

/// Five shapes against eight colors, so that forty lines differ.
fn marker(series: usize) -> Polygon<(i32, i32)> {
    let corners: &[(i32, i32)] = match series % 5 {
        0 => &[(-2, -4), (2, -4), (4, -2), (4, 2), (2, 4), (-2, 4), (-4, 2), (-4, -2)],
        1 => &[(-4, -4), (4, -4), (4, 4), (-4, 4)],
        2 => &[(0, -5), (5, 4), (-5, 4)],
        3 => &[(0, -5), (5, 0), (0, 5), (-5, 0)],
        _ => &[(0, 5), (5, -4), (-5, -4)],
    };
    Polygon::new(corners, color(series).filled())
}

impl Chart for LineChart {
    fn panel(&self) -> Result<Panel, Error> {
        let names: Vec<_> = self.series.iter().map(|series| series.name.as_str()).collect();
        let swatch = |area: &Area<'_>, index: usize, (x, y): (i32, i32)| {
            if self.series[index].style == Style::Dots {
                return area.draw(&Circle::new((x, y), 3, color(index).filled()));
            }
            let stroke = color(index).stroke_width(2);
            area.draw(&PathElement::new([(x - 12, y), (x - 3, y)], stroke))?;
            area.draw(&PathElement::new([(x + 3, y), (x + 12, y)], stroke))?;
            if self.series[index].style == Style::Dashed {
                return Ok(());
            }
            area.draw(&(EmptyElement::at((x, y)) + marker(index)))
        };
        frame(&self.title, &names, swatch, |area| self.plot(area))
    }
}

impl Axis {
    fn shows(&self, value: f64) -> bool {
        value.is_finite() && (!self.logarithmic || value > 0.0)
    }

    fn scale(&self, values: impl Iterator<Item = f64>) -> Scale {
        let (low, high) = extent(values.filter(|value| self.shows(*value)));
        if self.logarithmic {
            let (low, high) = self.range.unwrap_or((low / 1.15, high * 1.15));
            let low = if low > 0.0 { low } else { high / 1000.0 };
            return Scale::Logarithmic((low..high).log_scale().into());
        }
        let room = 0.03 * (high - low);
        let padded = (if low >= 0.0 { (low - room).max(0.0) } else { low - room }, high + room);
        let (low, high) = self.range.unwrap_or(padded);
        Scale::Linear((low..high).into())
    }
}

/// Either kind of axis as one type, since plotters chooses between them at compile time.
enum Scale {
    Linear(RangedCoordf64),
    Logarithmic(LogCoord<f64>),
}

impl Ranged for Scale {
    type FormatOption = DefaultFormatting;
    type ValueType = f64;

    fn map(&self, value: &f64, pixels: (i32, i32)) -> i32 {
        match self {
            Self::Linear(scale) => scale.map(value, pixels),
            Self::Logarithmic(scale) => scale.map(value, pixels),
        }
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        let Self::Logarithmic(scale) = self else {
            return RangedCoordf64::from(self.range()).key_points(hint);
        };
        let range = scale.range();
        let decades = range.start.log10().floor() as i32..=range.end.log10().ceil() as i32;
        let steps: &[f64] =
            if range.end / range.start > 2000.0 { &[1.0] } else { &[1.0, 2.0, 5.0] };
        let ticks =
            decades.flat_map(|power| steps.iter().map(move |step| step * 10_f64.powi(power)));
        let ticks: Vec<_> = ticks.filter(|value| range.contains(value)).collect();
        if ticks.len() < 2 { RangedCoordf64::from(range).key_points(hint) } else { ticks }
    }

    fn range(&self) -> std::ops::Range<f64> {
        match self {
            Self::Linear(scale) => scale.range(),
            Self::Logarithmic(scale) => scale.range(),
        }
    }
}
