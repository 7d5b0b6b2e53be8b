//! Measuring a site's load from what a policy may see.

use gridweave_core::{Span, Time};

/// The rate at which estimated work arrives, as an exponentially weighted mean.
#[derive(Debug, Default)]
pub(super) struct Meter {
    work: f64,
    /// The first arrival and the latest.
    seen: Option<(Time, Time)>,
}

impl Meter {
    pub(super) fn add(&mut self, work: f64, now: Time, window: Span) {
        let (first, latest) = self.seen.unwrap_or((now, now));
        self.work = self.work * decay(now - latest, window) + work;
        self.seen = Some((first, now));
    }

    /// The rate at the latest arrival. A young meter divides by the time that it has seen, but by
    /// no less than `shortest`.
    pub(super) fn rate(&self, window: Span, shortest: Span) -> f64 {
        let age = self.seen.map_or(Span::ZERO, |(first, latest)| latest - first).max(shortest);
        let covered = if age > window * 20 { 1.0 } else { -libm::expm1(-ratio(age, window)) };
        self.work / (window.as_secs_f64() * covered)
    }
}

fn decay(elapsed: Span, window: Span) -> f64 {
    libm::exp(-ratio(elapsed, window))
}

fn ratio(span: Span, window: Span) -> f64 {
    span.as_secs_f64() / window.as_secs_f64()
}

/// True work over estimated work, for about the last hundred jobs. Users' estimates are often
/// several times too long.
#[derive(Debug, Default)]
pub(super) struct Accuracy {
    actual: f64,
    estimated: f64,
}

impl Accuracy {
    pub(super) fn add(&mut self, actual: f64, estimated: f64) {
        self.actual = 0.99 * self.actual + actual;
        self.estimated = 0.99 * self.estimated + estimated;
    }

    /// Bounded, because the first jobs to end are those that failed at once.
    pub(super) fn factor(&self) -> f64 {
        if self.estimated > 0.0 { (self.actual / self.estimated).clamp(0.05, 20.0) } else { 1.0 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_steady_stream_reads_true_before_and_after_the_window_fills() {
        let (mut meter, window) = (Meter::default(), Span::from_secs(1000));
        for second in 0..30_000 {
            meter.add(3.0, Time::from_secs(second), window);
            let rate = meter.rate(window, Span::from_secs(10));
            assert!(second < 200 || (rate / 3.0 - 1.0).abs() < 0.01, "{rate} at {second}");
        }
    }
}
