//! A figure that can stand alone: its charts, and a caption that says where they come from.

use plotters::prelude::*;

use super::chart::{Area, Chart, Drawn, FONT, Panel, wrap};
use crate::Error;

const LINE_HEIGHT: u32 = 17;

/// Draws `charts` one above the other, with `caption` below them.
pub(crate) fn figure(charts: &[&dyn Chart], caption: &str) -> Result<String, Error> {
    let mut panels = charts.iter().map(|chart| chart.panel()).collect::<Result<Vec<_>, _>>()?;
    let width = panels.iter().map(|panel| panel.width).max().unwrap_or(0);
    let lines = wrap(caption, width as usize / 7);
    let write = |page: Area<'_>| -> Drawn {
        let style = (FONT, 14).into_font().color(&RGBColor(90, 90, 90));
        for (index, line) in (0..).zip(&lines) {
            page.draw_text(line, &style, (16, 4 + index * LINE_HEIGHT as i32))?;
        }
        page.present()
    };
    panels.push(Panel::draw(caption, (width, 12 + LINE_HEIGHT * lines.len() as u32), write)?);

    let (mut body, mut height) = (String::new(), 0);
    for panel in panels {
        body += &format!("<g transform=\"translate(0 {height})\">\n{}</g>\n", panel.svg);
        height += panel.height;
    }
    Ok(format!(
        "<svg width=\"{width}\" height=\"{height}\" viewBox=\"0 0 {width} {height}\" \
         xmlns=\"http://www.w3.org/2000/svg\">\n\
         <rect width=\"100%\" height=\"100%\" fill=\"#FFFFFF\"/>\n{body}</svg>\n"
    ))
}
