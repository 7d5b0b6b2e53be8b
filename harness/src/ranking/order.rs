//! Putting entries in order, with ties, and finding the Pareto front.

use super::row::Row;
use crate::scenario::measure::Measure;

/// Sorts the rows, best first, and gives them their ranks and their places on the fronts.
///
/// Rows that drop jobs stand below the others. If all do, going alone holds the first rank.
pub(super) fn rank(rows: Vec<Row>, measure: Measure, alone: Option<&Row>) -> Vec<Row> {
    let mut classes = classes(rows);
    mark_pareto(&mut classes, measure, alone);
    if alone.is_some() {
        let sound = classes.iter_mut().flat_map(|class| class.extract_if(.., |r| !r.drops_jobs));
        let sound = sound.collect();
        classes.insert(0, sound);
    }
    let first = 1 + usize::from(classes.first().is_some_and(Vec::is_empty));
    let mut ranked: Vec<Row> = Vec::new();
    for (number, class) in classes.into_iter().enumerate() {
        let mut class = sorted(class, measure);
        while let Some(leader) = class.first() {
            let is_level = |row: &&Row| {
                row.extra.completed == leader.extra.completed && row.ties(leader, measure)
            };
            let ties = class[1..].iter().take_while(is_level).count();
            let rank = Some(first + ranked.len());
            for mut row in class.drain(..=ties) {
                (row.rank, row.tied, row.demoted) = (rank, ties > 0, number > 0);
                ranked.push(row);
            }
        }
    }
    mark_front(&mut ranked);
    ranked
}

/// Rows that complete the same number of jobs that no home could run are compared on all jobs. One
/// that completes fewer passes another only if it is clearly better on the jobs that both ran.
fn sorted(mut rows: Vec<Row>, measure: Measure) -> Vec<Row> {
    rows.sort_by(|a, b| {
        let by_jobs = b.extra.completed.total_cmp(&a.extra.completed);
        by_jobs.then(a.badness(measure).total_cmp(&b.badness(measure))).then(a.entry.cmp(&b.entry))
    });
    let mut sorted: Vec<Row> = Vec::with_capacity(rows.len());
    for row in rows {
        let is_passed = |other: &&Row| {
            other.extra.completed > row.extra.completed && row.excess(other, measure).high() < 0.0
        };
        let passed = sorted.iter().rev().take_while(is_passed).count();
        sorted.insert(sorted.len() - passed, row);
    }
    sorted
}

/// Groups the rows by the jobs that they leave undone, fewest first.
///
/// A rejection is a policy's own choice, and any excess counts. A job fails by bad luck too, so
/// failures count only where the seeds agree that there are more.
fn classes(mut rows: Vec<Row>) -> Vec<Vec<Row>> {
    let mut classes = Vec::new();
    let undone = |row: &Row| row.mean(Measure::Undone);
    while let Some(leader) = rows.iter().min_by(|a, b| undone(a).total_cmp(&undone(b))).cloned() {
        let (class, rest) = rows
            .into_iter()
            .partition(|row| row.rejected <= leader.rejected && row.ties(&leader, Measure::Undone));
        classes.push(class);
        rows = rest;
    }
    classes
}

/// Whether `other` is as good in all four measures and better in one.
fn beats(other: &[f64; 4], point: &[f64; 4]) -> bool {
    other != point && other.iter().zip(point).all(|(other, own)| other <= own)
}

/// A row is on this front if no row of its class beats it, and none of a better class equals or
/// beats it. Rejecting every job would be unbeatable, so a row may reject no more than the sites
/// alone do, or than the best row of the first class does.
fn mark_pareto(classes: &mut [Vec<Row>], measure: Measure, alone: Option<&Row>) {
    let first = classes.iter().take(1).flatten();
    let best = first.min_by(|a, b| a.badness(measure).total_cmp(&b.badness(measure)));
    let allowed = best.into_iter().chain(alone).map(|row| row.rejected).max();
    let mut points = Vec::new();
    for class in classes {
        let better = points.len();
        points.extend(class.iter().map(|row| Measure::PARETO.map(|m| row.badness(m))));
        for (row, point) in class.iter_mut().zip(&points[better..]) {
            let is_beaten =
                points[..better].contains(point) || points.iter().any(|other| beats(other, point));
            row.pareto = !is_beaten && Some(row.rejected) <= allowed;
        }
    }
}

/// Among the rows that are not demoted, those that no other beats on the jobs that all of them ran.
fn mark_front(rows: &mut [Row]) {
    let sound = rows.iter().take_while(|row| !row.demoted);
    let points: Vec<_> = sound.map(|row| Measure::FRONT.map(|m| row.at_home(m).mean)).collect();
    for (row, point) in rows.iter_mut().zip(&points) {
        row.front = !points.iter().any(|other| beats(other, point));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A row with these samples, and zero for the other measures.
    fn row(name: &str, rejected: u64, given: &[(Measure, [f64; 3])]) -> Row {
        let samples = std::array::from_fn(|index| {
            let given = given.iter().find(|(measure, _)| *measure as usize == index);
            given.map_or([0.0; 3], |(_, samples)| *samples).to_vec()
        });
        Row::from_samples(0, name.into(), samples, rejected)
    }

    fn waits(name: &str, samples: [f64; 3]) -> Row {
        row(name, 0, &[(Measure::Wait, samples)])
    }

    /// Each row's rank and name, and a star if it is on the front.
    fn order(rows: Vec<Row>, measure: Measure) -> Vec<String> {
        let spell = |row: &Row| {
            format!("{} {}{}", row.rank.unwrap(), row.name, if row.pareto { "*" } else { "" })
        };
        rank(rows, measure, None).iter().map(spell).collect()
    }

    #[test]
    fn a_small_steady_gap_counts_and_a_larger_unsteady_one_is_a_tie() {
        let best = || waits("best", [100.0, 200.0, 300.0]);
        let steady = waits("steady", [101.0, 201.0, 301.1]);
        assert_eq!(order(vec![steady, best()], Measure::Wait), ["1 best*", "2 steady"]);
        let rows = vec![waits("last", [900.0; 3]), waits("unsteady", [90.0, 240.0, 300.0]), best()];
        assert_eq!(order(rows, Measure::Wait), ["1 best*", "1 unsteady", "3 last"]);
    }

    #[test]
    fn one_rejected_job_outweighs_any_wait() {
        let picky = row("picky", 1, &[(Measure::Undone, [0.0, 1.0, 0.0])]);
        let rows = vec![picky, waits("thorough", [500.0; 3])];
        assert_eq!(order(rows, Measure::Wait), ["1 thorough*", "2 picky"]);
    }

    #[test]
    fn failures_count_only_if_the_seeds_agree() {
        let unlucky = [(Measure::Undone, [0.0, 1.0, 0.0]), (Measure::Wait, [50.0; 3])];
        let careless = row("careless", 0, &[(Measure::Undone, [20.0, 22.0, 21.0])]);
        let rows = vec![careless, row("unlucky", 0, &unlucky), waits("slow", [500.0; 3])];
        assert_eq!(order(rows, Measure::Wait), ["1 unlucky*", "2 slow", "3 careless*"]);
    }

    #[test]
    fn the_front_keeps_every_trade_off_and_more_fairness_is_better() {
        let point = |name, values: [f64; 4]| {
            let given: Vec<_> = Measure::PARETO.into_iter().zip(values.map(|v| [v; 3])).collect();
            row(name, 0, &given)
        };
        let rows = vec![
            point("quick", [1.0, 5.0, 0.5, 5.0]),
            point("cheap", [5.0, 1.0, 0.4, 5.0]),
            point("fair", [5.0, 5.0, 0.9, 5.0]),
            point("quiet", [5.0, 5.0, 0.3, 1.0]),
            point("beaten", [5.0, 5.0, 0.6, 5.0]),
        ];
        let expected = ["1 fair*", "2 beaten", "3 quick*", "4 cheap*", "5 quiet*"];
        assert_eq!(order(rows, Measure::Fairness), expected);
    }
}
