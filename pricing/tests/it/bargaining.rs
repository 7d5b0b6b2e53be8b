//! The bargaining game.

use gridweave_pricing::bargaining::{Rules, Side};
use proptest::prelude::*;

/// Whole numbers are frequent, so that the two values are often equal or at the range's ends.
fn values() -> impl Strategy<Value = f64> {
    prop_oneof![(1..=20).prop_map(f64::from), 1.0..=20.0]
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(2000))]

    #[test]
    fn talks_end_and_agree_exactly_when_the_buyer_reaches_the_seller(
        buyer in values(), seller in values(), rungs in 2..60_u16,
    ) {
        let rules = Rules::new(1.0, 20.0).unwrap().with_rungs(rungs).unwrap();
        let talks = rules.bargain(buyer, seller).unwrap();
        prop_assert!(talks.offers.len() <= 2 * usize::from(rungs));
        prop_assert_eq!(talks.price.is_some(), buyer >= seller);
        if let Some(price) = talks.price {
            prop_assert!((seller..=buyer).contains(&price));
            prop_assert_eq!(talks.offers.last().unwrap().price, price);
        }
    }

    #[test]
    fn the_sides_alternate_and_only_concede(buyer in values(), seller in values()) {
        let offers = Rules::new(1.0, 20.0).unwrap().bargain(buyer, seller).unwrap().offers;
        for (turn, offer) in offers.iter().enumerate() {
            prop_assert_eq!(offer.by, [Side::Buyer, Side::Seller][turn % 2]);
        }
        prop_assert!(offers.iter().step_by(2).is_sorted_by_key(|offer| offer.price));
        prop_assert!(offers.iter().skip(1).step_by(2).is_sorted_by_key(|offer| -offer.price));
    }
}

#[test]
fn a_game_worked_by_hand() {
    // The buyer's ladder is 2, 5, 8, 11, 14, where surplus × belief peaks at 8. The seller's is
    // 18, 15, 12, 9, 6, where it peaks at 12. After a refusal the seller would ask only 9.
    let rules = Rules::new(2.0, 18.0).unwrap().with_rungs(5).unwrap();
    let talks = rules.bargain(14.0, 6.0).unwrap();
    assert_eq!(talks.offers.iter().map(|offer| offer.price).collect::<Vec<_>>(), [8.0, 12.0, 11.0]);
    assert_eq!(talks.price, Some(11.0));
}

#[test]
fn the_matrix_holds_each_pairs_game() {
    let rules = Rules::new(1.0, 20.0).unwrap();
    let (buyers, sellers) = ([14.0, 5.0], [3.0, 5.0, 9.0]);
    let games = buyers.map(|b| sellers.map(|s| rules.bargain(b, s).unwrap().price));
    assert_eq!(rules.prices(&buyers, &sellers).unwrap(), games);
    assert_eq!(games[1][1..], [Some(5.0), None]);
}

#[test]
fn a_value_outside_the_range_is_named() {
    let error = Rules::new(1.0, 20.0).unwrap().prices(&[5.0], &[2.0, 21.0]).unwrap_err();
    assert_eq!(error.to_string(), "sellers[1] is 21.0, but must be from 1 to 20");
    assert!(Rules::new(2.0, 2.0).is_err());
    assert!(Rules::new(1.0, 2.0).unwrap().with_rungs(1).is_err());
}
