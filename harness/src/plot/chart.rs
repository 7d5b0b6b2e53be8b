//! What all charts share: the frame, the legend, the colors and the labels.

use plotters::coord::Shift;
use plotters::prelude::*;

use crate::Error;
use crate::output::{Cell, printable};

pub(super) type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
pub(super) type Drawn = Result<(), DrawingAreaErrorKind<std::io::Error>>;

pub(super) const FONT: &str = "sans-serif";
const PLOT_SIZE: (u32, u32) = (700, 440);

/// Okabe and Ito's colors, which color-blind readers can tell apart, with gray for their yellow.
const COLORS: [RGBColor; 8] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(40, 40, 40),
    RGBColor(150, 150, 150),
];

/// Something that can be drawn.
pub(crate) trait Chart {
    fn panel(&self) -> Result<Panel, Error>;
}

/// A drawing, with its size in pixels.
pub(crate) struct Panel {
    pub(super) svg: String,
    pub(super) width: u32,
    pub(super) height: u32,
}

impl Panel {
    pub(super) fn draw(
        name: &str,
        (width, height): (u32, u32),
        draw: impl FnOnce(Area<'_>) -> Drawn,
    ) -> Result<Self, Error> {
        let mut svg = String::new();
        draw(SVGBackend::with_string(&mut svg, (width, height)).into_drawing_area())
            .map_err(|error| Error::failure(format!("cannot draw \"{name}\": {error}")))?;
        Ok(Self { svg, width, height })
    }
}

pub(super) fn color(series: usize) -> RGBColor {
    COLORS[series % COLORS.len()]
}

/// Draws the title and, beside the plot where it hides no data, a legend with `swatch` for each name.
pub(super) fn frame(
    title: &str,
    names: &[&str],
    swatch: impl Fn(&Area<'_>, usize, (i32, i32)) -> Drawn,
    plot: impl FnOnce(&Area<'_>) -> Drawn,
) -> Result<Panel, Error> {
    let longest = names.iter().map(|name| name.chars().count()).max();
    let legend_width = longest.map_or(0, |characters| 50 + 7 * characters as u32);
    let width = (PLOT_SIZE.0 + legend_width).max(9 * title.chars().count() as u32);
    let height = PLOT_SIZE.1.max(70 + 22 * names.len() as u32);
    let draw = |page: Area<'_>| {
        page.fill(&WHITE)?;
        let body = page.margin(10, 0, 0, 0).titled(&printable(title), (FONT, 20))?;
        let (left, legend) = body.split_horizontally(width - legend_width);
        for (index, name) in names.iter().enumerate() {
            let y = 24 + 22 * index as i32;
            swatch(&legend, index, (14, y))?;
            legend.draw(&Text::new(printable(name), (34, y - 5), (FONT, 15)))?;
        }
        plot(&left)?;
        page.present()
    };
    Panel::draw(title, (width, height), draw)
}

/// The least and greatest of the finite values, moved apart if they are equal.
pub(super) fn extent(values: impl IntoIterator<Item = f64>) -> (f64, f64) {
    let finite = values.into_iter().filter(|value| value.is_finite());
    match finite.map(|value| (value, value)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))) {
        None => (0.0, 1.0),
        Some((low, high)) if high - low <= 1e-9 * high.abs() => (low, high + high.abs().max(1.0)),
        Some(extent) => extent,
    }
}

/// An axis label without trailing zeros.
pub(super) fn tick(value: f64) -> String {
    if value != 0.0 && !(1e-4..1e7).contains(&value.abs()) && value.abs() > 1e-14 {
        return format!("{value:.2e}").replace(".00e", "e");
    }
    Cell::fixed(value, 6).to_string().trim_end_matches('0').trim_end_matches('.').to_owned()
}

pub(super) fn wrap(name: &str, columns: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in printable(name).split(' ') {
        match lines.last_mut() {
            Some(line) if line.len() + word.len() < columns => *line = format!("{line} {word}"),
            _ => lines.push(word.to_owned()),
        }
    }
    lines
}
