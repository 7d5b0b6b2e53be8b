//! Means with confidence intervals.

mod ranks;

use std::fmt;

pub(crate) use ranks::{correlation, rank_correlation};
use statrs::distribution::{ContinuousCDF, StudentsT};

/// The mean of independent samples, with Student's 95% confidence interval.
///
/// It displays as `12.3 ± 0.4`, with the precision that the format asks for.
#[derive(Debug, Clone, Copy, Default, PartialEq, serde::Serialize)]
pub(crate) struct Estimate {
    /// Not a number if there were no samples.
    pub(crate) mean: f64,
    /// Half the width of the interval. One sample has none.
    #[serde(rename = "ci95")]
    pub(crate) margin: Option<f64>,
}

impl Estimate {
    pub(crate) fn of(samples: impl IntoIterator<Item = f64>) -> Self {
        // Welford's updates, under which equal samples give exactly their value and no spread.
        let (mut count, mut mean, mut squares) = (0.0, 0.0, 0.0);
        for sample in samples {
            count += 1.0;
            let step = sample - mean;
            mean += step / count;
            squares += step * (sample - mean);
        }
        let margin = (count > 1.0).then(|| match squares {
            0.0 => 0.0,
            _ => critical_value(count - 1.0) * (squares / (count - 1.0) / count).sqrt(),
        });
        Self { mean: if count == 0.0 { f64::NAN } else { mean }, margin }
    }

    /// The mean of `first - second`, where samples at the same position share a seed.
    pub(crate) fn paired(
        first: impl IntoIterator<Item = f64>,
        second: impl IntoIterator<Item = f64>,
    ) -> Self {
        Self::of(first.into_iter().zip(second).map(|(first, second)| first - second))
    }

    /// One mean over another, of samples that are paired by position, with the delta method's interval.
    pub(crate) fn ratio(above: &[f64], below: &[f64]) -> Self {
        let [top, bottom] = [above, below].map(|samples| Self::of(samples.iter().copied()).mean);
        let mean = top / bottom;
        let residual = Self::paired(above.iter().copied(), below.iter().map(|value| mean * value));
        Self { mean, ..residual.scaled(1.0 / bottom) }
    }

    pub(crate) fn low(self) -> f64 {
        self.mean - self.margin.unwrap_or(0.0)
    }

    pub(crate) fn high(self) -> f64 {
        self.mean + self.margin.unwrap_or(0.0)
    }

    /// Whether the interval holds the value. A paired difference that holds zero is a tie.
    pub(crate) fn contains(self, value: f64) -> bool {
        (self.low()..=self.high()).contains(&value)
    }

    /// The same in another unit, such as percent.
    pub(crate) fn scaled(self, factor: f64) -> Self {
        Self { mean: self.mean * factor, margin: self.margin.map(|margin| margin * factor.abs()) }
    }
}

/// An exact value.
impl From<f64> for Estimate {
    fn from(mean: f64) -> Self {
        Self { mean, margin: None }
    }
}

impl fmt::Display for Estimate {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let decimals = formatter.precision().unwrap_or(2);
        write!(formatter, "{:.decimals$}", self.mean)?;
        self.margin.map_or(Ok(()), |margin| write!(formatter, " ± {margin:.decimals$}"))
    }
}

/// Half the width of the 95% interval of a statistic of so many independent parts, by the jackknife. `without`
/// gives the statistic with one part left out.
pub(crate) fn jackknife_margin(parts: usize, without: impl Fn(usize) -> f64) -> Option<f64> {
    Some(Estimate::of((0..parts).map(without)).margin? * (parts - 1) as f64)
}

/// Rounded, so that the platform's own logarithm, which `statrs` uses, cannot reach a result.
fn critical_value(freedom: f64) -> f64 {
    let student = StudentsT::new(0.0, 1.0, freedom).expect("there are two samples or more");
    (student.inverse_cdf(0.975) * 1e4).round() / 1e4
}

/// The 50th, 95th, 99th and 100th by nearest rank, of one value or more.
pub(crate) fn percentiles<T: Ord + Copy>(values: &mut [T]) -> [T; 4] {
    // Each selection leaves the larger values above it, so the next looks only at those.
    let mut placed = 0;
    [50, 95, 99, 100].map(|percent| {
        let index = (values.len() * percent).div_ceil(100) - 1;
        let value = *values[placed..].select_nth_unstable(index - placed).1;
        placed = index;
        value
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn critical_values_match_the_printed_tables() {
        assert_eq!([1.0, 4.0, 19.0, 1000.0].map(critical_value), [12.7062, 2.7764, 2.093, 1.9623]);
    }

    /// The extra hours of sleep in Student (1908), "The probable error of a mean".
    #[test]
    fn pairing_finds_the_difference_in_students_sleep_data() {
        let first = [1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4];
        let second = [0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0];
        let difference = Estimate::paired(first, second);
        assert_eq!(format!("{difference}"), "1.58 ± 0.88");
        assert!(!difference.contains(0.0));
        assert!(Estimate::of(first).low() < Estimate::of(second).high());
    }

    #[test]
    fn a_ratio_is_as_sure_as_its_pairs_are_proportional() {
        assert_eq!(
            format!("{}", Estimate::ratio(&[1.0, 5.0, 9.0], &[2.0, 10.0, 18.0])),
            "0.50 ± 0.00"
        );
        // Over a constant it is the plain interval, scaled: 4.3027 * 2 / sqrt(3) / 10.
        assert_eq!(format!("{}", Estimate::ratio(&[1.0, 3.0, 5.0], &[10.0; 3])), "0.30 ± 0.50");
    }

    #[test]
    fn the_jackknife_of_a_mean_is_students_interval() {
        let values = [1.0, 3.0, 5.0, 11.0];
        let margin = jackknife_margin(4, |left_out| (20.0 - values[left_out]) / 3.0).unwrap();
        assert!((margin - Estimate::of(values).margin.unwrap()).abs() < 1e-9);
        assert_eq!(jackknife_margin(1, |_| 0.0), None);
    }

    #[test]
    fn equal_samples_have_no_spread_and_one_sample_has_no_interval() {
        assert_eq!(Estimate::of([0.1; 7]), Estimate { mean: 0.1, margin: Some(0.0) });
        assert_eq!(Estimate::of([0.1]).margin, None);
    }
}
