//! Grouped bar charts with confidence intervals.

use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::chart::{Area, Chart, Drawn, FONT, Panel, color, extent, frame, tick, wrap};
use crate::Error;
use crate::output::printable;
use crate::stats::Estimate;

/// Named groups, with one bar in each for every series.
#[derive(Debug, Clone)]
pub(crate) struct BarChart {
    title: String,
    y_label: String,
    y_range: Option<(f64, f64)>,
    groups: Vec<String>,
    series: Vec<(String, Vec<Estimate>)>,
}

impl BarChart {
    /// A group's name is broken into lines at its spaces, as far as it needs to be.
    pub(crate) fn new(
        title: impl Into<String>,
        y_label: &str,
        groups: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        Self {
            title: title.into(),
            y_label: printable(y_label).into(),
            y_range: None,
            groups: groups.into_iter().map(Into::into).collect(),
            series: Vec::new(),
        }
    }

    /// Adds a bar to each group: an [`Estimate`], a plain number, or NaN for none.
    pub(crate) fn series(
        mut self,
        name: impl Into<String>,
        values: impl IntoIterator<Item = impl Into<Estimate>>,
    ) -> Self {
        self.series.push((name.into(), values.into_iter().map(Into::into).collect()));
        self
    }

    /// Fixes the y axis, which otherwise runs from zero to the highest bar.
    pub(crate) fn y_range(mut self, low: f64, high: f64) -> Self {
        self.y_range = Some((low, high));
        self
    }

    fn plot(&self, area: &Area<'_>) -> Drawn {
        let values = self.series.iter().flat_map(|(_, values)| values);
        let (low, high) = extent(
            values
                .flat_map(|y| [if y.mean < 0.0 { y.low() } else { y.mean }, y.high()])
                .chain([0.0]),
        );
        let (low, high) = self.y_range.unwrap_or((1.05 * low, 1.05 * high));
        let groups = self.groups.len().max(1);
        let labels: Vec<_> = self.groups.iter().map(|name| wrap(name, 84 / groups)).collect();
        let label_lines = labels.iter().map(Vec::len).max().unwrap_or(0) as i32;
        let mut chart = ChartBuilder::on(area)
            .margin(16)
            .x_label_area_size(8 + 15 * label_lines)
            .y_label_area_size(76)
            .build_cartesian_2d(0.0..groups as f64, low..high)?;
        chart
            .configure_mesh()
            .disable_x_mesh()
            .disable_x_axis()
            .light_line_style(TRANSPARENT)
            .bold_line_style(BLACK.mix(0.1))
            .label_style((FONT, 15))
            .y_desc(&self.y_label)
            .y_label_formatter(&|y| tick(*y))
            .draw()?;

        let centered = TextStyle::from((FONT, 14)).pos(Pos::new(HPos::Center, VPos::Top));
        let corner = area.get_base_pixel();
        for (group, lines) in labels.iter().enumerate() {
            let (x, y) = chart.backend_coord(&(group as f64 + 0.5, low));
            for (line, text) in (0..).zip(lines) {
                area.draw_text(text, &centered, (x - corner.0, y - corner.1 + 8 + 15 * line))?;
            }
        }

        let width = 0.8 / self.series.len() as f64;
        for (index, (_, values)) in self.series.iter().enumerate() {
            for (group, y) in values.iter().enumerate().filter(|(_, y)| y.mean.is_finite()) {
                let left = group as f64 + 0.1 + width * index as f64;
                let corners = [(left, 0.0_f64.max(low)), (left + 0.94 * width, y.mean)];
                chart.draw_series([Rectangle::new(corners, color(index).filled())])?;
                if y.low() < y.high() {
                    let (middle, cap) = (left + 0.47 * width, (0.2 * width).min(0.05));
                    let end = |y| [(middle, y), (middle - cap, y), (middle + cap, y), (middle, y)];
                    let whisker = [end(y.low()), end(y.high())].concat();
                    chart.draw_series([PathElement::new(whisker, RGBColor(34, 34, 34))])?;
                }
            }
        }
        Ok(())
    }
}

impl Chart for BarChart {
    fn panel(&self) -> Result<Panel, Error> {
        let names: Vec<_> = self.series.iter().map(|(name, _)| name.as_str()).collect();
        let swatch = |area: &Area<'_>, index: usize, (x, y): (i32, i32)| {
            area.draw(&Rectangle::new([(x, y - 6), (x + 12, y + 6)], color(index).filled()))
        };
        frame(&self.title, &names, swatch, |area| self.plot(area))
    }
}
