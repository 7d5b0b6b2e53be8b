//! Putting entries in order, with ties, and finding the Pareto front.

use super::row::Row;
use crate::scenario::measure::Measure;

/// Sorts the rows, best first, and gives them their ranks and their places on the front.
pub(super) fn rank(rows: Vec<Row>, measure: Measure, alone: Option<&Row>) -> Vec<Row> {
    let mut ranked: Vec<Row> = Vec::with_capacity(rows.len());
    let mut class_of = Vec::new();
    for (number, mut class) in classes(rows).into_iter().enumerate() {
        class.sort_by(|a, b| a.badness(measure).total_cmp(&b.badness(measure)));
        class_of.extend(std::iter::repeat_n(number, class.len()));
        while let Some(leader) = class.first() {
            let ties = class[1..].iter().take_while(|row| row.ties(leader, measure)).count();
            let rank = Some(ranked.len() + 1);
            for mut row in class.drain(..=ties) {
                (row.rank, row.tied, row.demoted) = (rank, ties > 0, number > 0);
                ranked.push(row);
            }
        }
    }
    mark_front(&mut ranked, &class_of, alone);
    ranked
}

/// Groups the rows by the jobs that they leave undone, fewest first. No measure lifts a row out of
/// its class, so dropping the hard jobs never pays.
///
/// A rejection is a policy's own choice, and any excess counts. A job fails by bad luck too, so
/// failures count only where the seeds agree that there are more.
fn classes(mut rows: Vec<Row>) -> Vec<Vec<Row>> {
    let mut classes = Vec::new();
    let undone = |row: &Row| row.mean(Measure::Undone);
    while let Some(leader) = rows.iter().min_by(|a, b| undone(a).total_cmp(&undone(b))).cloned() {
        let (class, rest) = rows.into_iter().partition(|row| {
            row.rejected() <= leader.rejected() && row.ties(&leader, Measure::Undone)
        });
        classes.push(class);
        rows = rest;
    }
    classes
}

/// A row is on the front if no row of its class or a better one is as good in all four measures
/// and better in one. Rejecting every job would be unbeatable, so a row may reject no more than
/// the sites alone do, or than the best row does.
fn mark_front(rows: &mut [Row], class_of: &[usize], alone: Option<&Row>) {
    let allowed = rows.first().into_iter().chain(alone).map(Row::rejected).max();
    let points: Vec<_> = rows.iter().map(|row| Measure::FRONT.map(|m| row.badness(m))).collect();
    for (index, row) in rows.iter_mut().enumerate() {
        let point = &points[index];
        let is_beaten = points.iter().zip(class_of).any(|(other, &class)| {
            (class, other) != (class_of[index], point)
                && class <= class_of[index]
                && other.iter().zip(point).all(|(other, own)| other <= own)
        });
        row.pareto = !is_beaten && Some(row.rejected()) <= allowed;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A row with these samples, and zero for the other measures.
    fn row(name: &str, rejected: u64, given: &[(Measure, [f64; 3])]) -> Row {
        let samples = Measure::ALL.map(|measure| {
            let given = given.iter().find(|(other, _)| *other == measure);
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
            let given: Vec<_> = Measure::FRONT.into_iter().zip(values.map(|v| [v; 3])).collect();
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
