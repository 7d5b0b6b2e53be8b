//! Pearson's and Spearman's correlations.

/// Not a number if either list has only one value.
pub(crate) fn correlation(first: &[f64], second: &[f64]) -> f64 {
    let [x, y] = [first, second].map(|values| {
        let mean = values.iter().sum::<f64>() / values.len() as f64;
        Vec::from_iter(values.iter().map(|value| value - mean))
    });
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    dot(&x, &y) / (dot(&x, &x) * dot(&y, &y)).sqrt()
}

/// None if either list has only one value. Equal values share their mean rank.
pub(crate) fn rank_correlation(first: &[f64], second: &[f64]) -> Option<f64> {
    Some(correlation(&centered_ranks(first), &centered_ranks(second))).filter(|r| r.is_finite())
}

fn centered_ranks(values: &[f64]) -> Vec<f64> {
    let mut order = Vec::from_iter(0..values.len());
    order.sort_unstable_by(|&a, &b| values[a].total_cmp(&values[b]));
    let (mut ranks, mut before) = (vec![0.0; values.len()], 0);
    for equal in order.chunk_by(|&a, &b| values[a] == values[b]) {
        let rank = before as f64 + (equal.len() as f64 - values.len() as f64) / 2.0;
        equal.iter().for_each(|&index| ranks[index] = rank);
        before += equal.len();
    }
    ranks
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_is_one_less_six_times_the_squared_differences_of_rank_over_n_cubed_less_n() {
        let found =
            rank_correlation(&[1.0, 2.0, 3.0, 4.0, 5.0], &[20.0, 10.0, 400.0, 30.0, 5000.0]);
        assert!((found.unwrap() - (1.0 - 6.0 * 4.0 / 120.0)).abs() < 1e-12);
    }

    #[test]
    fn ties_share_a_rank_and_a_constant_has_no_correlation() {
        let tied = rank_correlation(&[0.0, 0.0, 1.0], &[1.0, 2.0, 3.0]);
        assert!((tied.unwrap() - 0.75_f64.sqrt()).abs() < 1e-12);
        assert_eq!(rank_correlation(&[7.0; 3], &[1.0, 2.0, 3.0]), None);
    }
}
