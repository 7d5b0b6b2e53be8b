//! The papers' figures as SVG files. Pages draw their own charts, in the browser.

mod bars;
mod chart;
mod figure;
mod lines;

pub(crate) use bars::BarChart;
pub(crate) use chart::Chart;
pub(crate) use figure::figure;
pub(crate) use lines::{LineChart, Style};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stats::Estimate;

    #[test]
    fn a_name_is_never_markup() {
        let chart = LineChart::new("<b>", "x", "y").series("<script>", [(1.0, 2.0)]);
        let svg = chart.panel().unwrap().svg;
        assert!(svg.contains("&lt;script&gt;") && !svg.contains("<b>"));
    }

    #[test]
    fn a_bar_has_whiskers_only_if_it_has_an_interval() {
        let lines = |value: Estimate| {
            let svg = BarChart::new("", "y", ["a"]).series("s", [value]).panel().unwrap().svg;
            svg.matches(r##"stroke="#222222""##).count()
        };
        assert_eq!((lines(2.0.into()), lines(Estimate::of([1.0, 3.0]))), (0, 1));
    }

    #[test]
    fn values_that_an_axis_cannot_show_are_left_out() {
        let points = [(1.0, f64::NAN), (2.0, 0.0), (3.0, f64::INFINITY), (4.0, 5.0)];
        let svg = LineChart::new("", "x", "y").log_y().series("s", points).panel().unwrap().svg;
        // One point, and its twin in the legend.
        assert_eq!(svg.matches("<polygon").count(), 2);
    }
}
