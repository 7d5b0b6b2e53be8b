//! The paper's world.

use gridweave_buddy::Population;
use gridweave_buddy::plugins::Experiment;
use gridweave_core::Span;

#[test]
fn arrivals_and_lengths_are_poisson_and_deadlines_follow_lengths() {
    let mut experiment = Experiment::default();
    experiment.deadline_factor = 2.0;
    let world = experiment.world(1).unwrap();
    let lengths: Vec<f64> = world.jobs().map(|job| job.estimate().as_secs_f64() * 100.0).collect();
    let count = lengths.len() as f64;
    let mean = lengths.iter().sum::<f64>() / count;
    let variance = lengths.iter().map(|length| (length - mean).powi(2)).sum::<f64>() / count;
    // Each bound is four standard deviations.
    assert!((count - 120.0 * 0.04 * 3600.0).abs() < 526.0, "{count}");
    assert!((mean - 1500.0).abs() < 1.2, "{mean}");
    assert!((variance - 1500.0).abs() < 65.0, "{variance}");
    assert!(world.jobs().all(|job| job.deadline() == Some(job.submit() + job.estimate() * 2)));
}

#[test]
fn a_setting_that_makes_no_world_is_named() {
    let refusal = |change: fn(&mut Experiment)| {
        let mut experiment = Experiment::default();
        change(&mut experiment);
        experiment.world(1).unwrap_err().to_string()
    };
    assert!(refusal(|it| it.rate = f64::NAN).contains("`rate`"));
    assert!(refusal(|it| it.duration = Span::LIMIT).contains("`rate`"));
    assert!(refusal(|it| it.deadline_factor = -1.0).contains("`deadline_factor`"));
    assert!(refusal(|it| it.population = Population::even(0)).contains("`population`"));
}
