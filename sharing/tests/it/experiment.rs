use gridweave_sharing::experiment::{Experiment, Member, Population, Standing};
use gridweave_sharing::{Demand, Error, Rules, Strategy};

use crate::assert_near;

fn population(count: usize) -> Population {
    Population::log_normal(count, 0.4, 0.3, 1).unwrap()
}

fn mean(standings: &[Standing], of: fn(&Standing) -> f64) -> f64 {
    standings.iter().map(of).sum::<f64>() / standings.len() as f64
}

#[test]
fn the_papers_setting_comes_near_the_papers_figures() {
    let outcome = Experiment::default().run(&population(1153), 1);
    assert_near(outcome.imbalance(), 0.16, 0.02);
    assert_near(outcome.contributing_neighbors(), 7.9, 0.5);
    let demand = Demand::new(0.3, 1.0).unwrap();
    assert!((demand.utilization(9)..demand.utilization(10)).contains(&outcome.utilization()));
}

#[test]
fn sets_that_never_change_have_the_utilization_of_equation_2() {
    // Rare demand takes long steps, which must not bias the result.
    for (rate, n, rounds) in [(1.0, 3, 100), (0.3, 5, 100), (0.002, 8, 10)] {
        let population = Population::log_normal(100, 0.0, rate, 1).unwrap();
        let experiment = Experiment::default().with_rules(Rules::new(n, 0).unwrap());
        let outcome = experiment.with_rounds(rounds).unwrap().run(&population, 1);
        let expected = Demand::new(rate, 1.0).unwrap().utilization(n);
        assert_near(outcome.utilization() / expected, 1.0, 1.5 / f64::from(rounds));
    }
}

#[test]
fn a_free_rider_gets_under_a_quarter_of_what_a_contributor_gets() {
    let outcome = Experiment::default().run(&population(300).with_free_riders(30).unwrap(), 1);
    let (riders, contributors) = outcome.standings().split_at(30);
    assert_eq!(mean(riders, |s| s.contributed), 0.0);
    let share = mean(riders, |s| s.consumed) / mean(contributors, |s| s.consumed);
    assert!(share > 0.0 && share < 0.25, "{share}");
}

#[test]
fn the_credit_limit_brings_the_imbalance_under_five_percent() {
    let population = population(200);
    let limited = Experiment::default().with_credit_limit(2.0).unwrap().run(&population, 1);
    assert!(Experiment::default().run(&population, 1).imbalance() > 0.10);
    assert!(limited.imbalance() < 0.05, "{}", limited.imbalance());
    assert!(limited.utilization() > 0.6, "it must not get there by lending nothing");
}

#[test]
fn phases_run_back_to_back_are_far_less_fair() {
    let (population, paper) = (population(200), Experiment::default());
    let back_to_back = paper.with_phases_back_to_back().run(&population, 1);
    assert_eq!(back_to_back.neighbors(), 10.0);
    assert!(back_to_back.imbalance() > 1.5 * paper.run(&population, 1).imbalance());
}

#[test]
fn all_that_is_lent_is_borrowed_and_was_idle() {
    for strategy in [Strategy::Equal, Strategy::RoundRobin, Strategy::Proportional] {
        let experiment = Experiment::default().with_strategy(strategy).with_rounds(10).unwrap();
        let outcome = experiment.run(&population(40), 1);
        let standings = outcome.standings();
        assert_near(mean(standings, |s| s.consumed), mean(standings, |s| s.contributed), 1e-9);
        assert!(standings.iter().all(|s| s.contributed > 0.0 && s.contributed <= s.offered + 1e-9));
    }
}

#[test]
fn a_credit_limit_out_of_reach_changes_nothing() {
    // With a limit the equal split is water-filling; without, it takes a short cut.
    let (population, free) = (population(60), Experiment::default().with_rounds(20).unwrap());
    let limited = free.with_credit_limit(1e12).unwrap().run(&population, 1);
    for (a, b) in free.run(&population, 1).standings().iter().zip(limited.standings()) {
        assert_near(a.consumed, b.consumed, 1e-9);
    }
}

#[test]
fn the_seed_decides_the_outcome() {
    let (population, experiment) = (population(30), Experiment::default().with_rounds(5).unwrap());
    assert_eq!(experiment.run(&population, 1), experiment.run(&population, 1));
    assert_ne!(experiment.run(&population, 1), experiment.run(&population, 2));
}

#[test]
fn generated_capacities_have_the_asked_spread_and_a_mean_of_one() {
    let population = Population::log_normal(20_000, 0.5, 0.3, 1).unwrap();
    let average = |of: &dyn Fn(f64) -> f64| {
        population.members().iter().map(|member| of(member.capacity())).sum::<f64>() / 20_000.0
    };
    assert_near(average(&|capacity| capacity), 1.0, 0.015);
    assert_near(average(&|capacity| (capacity.ln() + 0.125).powi(2)).sqrt(), 0.5, 0.01);
}

#[test]
fn extreme_populations_and_rules_give_finite_results() {
    let members = [(1e100, 1e-320), (1e-300, 0.0)].map(|(c, u)| Member::new(c, u).unwrap());
    let experiment = Experiment::default().with_rules(Rules::new(usize::MAX, 1).unwrap());
    let outcome = experiment.run(&Population::new(members.to_vec()).unwrap(), 1);
    assert_eq!((outcome.imbalance(), outcome.contributing_neighbors()), (0.0, 1.0));
}

#[test]
fn a_population_that_could_not_share_is_refused() {
    let pair = |capacity, rate| Population::new(vec![Member::new(capacity, rate)?; 2]);
    assert_eq!(pair(0.0, 0.3), Err(Error::NoCapacity));
    assert_eq!(pair(1.0, 0.0), Err(Error::NoDemand));
    let error = pair(1.0, 30.0).unwrap_err();
    assert_eq!(error.to_string(), "utilization is 30, but must be between 0 and 1");
    assert!(Population::log_normal(1, 0.5, 0.3, 1).is_err());
}
