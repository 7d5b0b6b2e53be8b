//! Bad input, and searches that fail.

use gridweave_pricing::{Error, Market, Nash, Scheme, best_reply, gosp, nash};
use proptest::prelude::*;

fn refusal(rates: &[f64], arrivals: &[f64], prices: &[&[f64]]) -> String {
    let prices = prices.iter().map(|row| row.iter().copied());
    Market::new(rates, arrivals, prices).unwrap_err().to_string()
}

#[test]
fn a_bad_number_is_named() {
    for bad in [-1.0, f64::NAN, f64::INFINITY] {
        let text = |entry| format!("{entry} is {bad:?}, but must be finite and at least 0");
        assert_eq!(refusal(&[4.0, bad], &[1.0], &[&[1.0, 1.0]]), text("rates[1]"));
        assert_eq!(refusal(&[4.0], &[bad], &[&[1.0]]), text("arrivals[0]"));
        assert_eq!(refusal(&[4.0], &[1.0, 1.0], &[&[1.0], &[bad]]), text("prices[1][0]"));
        let market = Market::new([4.0], [1.0], [[1.0]]).unwrap();
        let refusal = format!("k[0] is {bad:?}, but must be positive and finite");
        assert_eq!(market.with_k([bad]).unwrap_err().to_string(), refusal);
        assert_eq!(best_reply(&[bad], &[1.0], 1.0).unwrap_err().to_string(), text("available[0]"));
    }
}

#[test]
fn a_ragged_matrix_names_its_row() {
    assert_eq!(
        refusal(&[4.0, 4.0], &[1.0, 1.0], &[&[1.0, 1.0], &[1.0]]),
        "prices[1] has length 1, but needs 2: one entry for each computer"
    );
    assert_eq!(
        refusal(&[4.0], &[1.0, 1.0], &[&[1.0]]),
        "prices has length 1, but needs 2: one entry for each server"
    );
    assert_eq!(refusal(&[], &[1.0], &[]), "rates is empty, but needs at least one entry");
}

#[test]
fn load_at_capacity_is_refused() {
    assert_eq!(
        refusal(&[4.0, 2.0], &[6.0], &[&[1.0, 1.0]]),
        "arrivals sum to 6, but must be below the sum of the rates, 6"
    );
}

#[test]
fn a_split_that_breaks_a_constraint_is_refused() {
    let market = Market::new([4.0, 4.0, 4.0], [5.0], [[Some(1.0), Some(1.0), None]]).unwrap();
    for (row, entry) in [
        ([-0.5, 1.0, 0.0], "fractions[0][0]"),
        ([0.5, 0.4, 0.0], "the sum of fractions[0]"),
        ([0.2, 0.8, 0.0], "the load on computer 1"),
        ([0.5, 0.0, 0.5], "fractions[0][2]"),
    ] {
        assert!(market.evaluate(&[row]).unwrap_err().to_string().starts_with(entry), "{entry}");
    }
}

#[test]
fn servers_with_too_few_deals_are_named() {
    let prices = [[Some(1.0), None], [Some(1.0), Some(1.0)], [Some(1.0), None]];
    let market = Market::new([4.0, 9.0], [2.0, 1.0, 2.0], prices).unwrap();
    for scheme in Scheme::ALL {
        let error = scheme.solve(&market, 0).unwrap_err();
        assert!(error.to_string().starts_with("arrivals[0, 2] sum to 4"), "{error}");
    }
}

#[test]
fn gosp_says_when_its_single_pass_strands_a_server() {
    let prices = [[Some(1.0), Some(100.0)], [Some(1.0), None]];
    let market = Market::new([4.0, 4.0], [2.0, 3.0], prices).unwrap();
    assert!(matches!(gosp(&market), Err(Error::Stranded { server: 1, .. })));
    assert!(nash(&market).is_ok());
}

#[test]
fn running_out_of_rounds_is_an_error_with_the_regret_left() {
    let market = Market::new([10.0, 6.0], [7.0, 5.0], [[5.0, 5.0], [9.0, 1.0]]).unwrap();
    let error = Nash::default().max_rounds(2).solve(&market).unwrap_err();
    assert!(matches!(error, Error::NotConverged { rounds: 2, regret, .. } if regret > 0.0));
}

proptest! {
    #![proptest_config(crate::markets::config())]

    #[test]
    fn extreme_numbers_give_an_answer_or_an_error(
        exponents in prop::array::uniform10(-1.0..1.0),
        range in prop::sample::select(&[6.0, 20.0, 300.0][..]),
    ) {
        let [a, b, c, d, e, f, g, h, i, j] = exponents.map(|power: f64| 10_f64.powf(power * range));
        let arrivals = [c.min(0.5) * a, d.min(1.0 - 1e-12) * b];
        if let Ok(market) = Market::new([a, b], arrivals, [[e, f], [g, h]]) {
            let market = market.with_k([i, j]).unwrap();
            for allocation in Scheme::ALL.iter().flat_map(|scheme| scheme.solve(&market, 0)) {
                prop_assert!(allocation.cost().is_normal());
                prop_assert!(market.evaluate(&allocation.fractions()).is_ok());
            }
        }
    }
}
