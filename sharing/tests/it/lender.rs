use gridweave_sharing::{Claim, Lender, Strategy};
use proptest::prelude::{ProptestConfig, prop, prop_assert, proptest};

use crate::assert_near;

const ANY: f64 = f64::INFINITY;

/// The shares of peers 0, 1, … who want the given amounts.
fn divide(lender: &mut Lender<usize>, capacity: f64, wanted: &[f64]) -> Vec<f64> {
    let mut claims: Vec<_> = (0..).zip(wanted).map(|(i, &w)| Claim::up_to(i, w)).collect();
    lender.divide(capacity, &mut claims);
    claims.iter().map(Claim::share).collect()
}

#[test]
fn an_equal_split_passes_on_what_one_cannot_use() {
    let mut lender = Lender::new(Strategy::Equal);
    assert_eq!(divide(&mut lender, 12.0, &[ANY, ANY, ANY]), [4.0, 4.0, 4.0]);
    assert_eq!(divide(&mut lender, 12.0, &[1.0, ANY, 5.0]), [1.0, 6.0, 5.0]);
    assert_eq!(divide(&mut lender, 12.0, &[1.0, 2.0, 3.0]), [1.0, 2.0, 3.0]);
}

#[test]
fn round_robin_serves_one_at_a_time_and_skips_those_not_in_demand() {
    let mut lender = Lender::new(Strategy::RoundRobin);
    assert_eq!(divide(&mut lender, 6.0, &[ANY, ANY, ANY]), [6.0, 0.0, 0.0]);
    assert_eq!(divide(&mut lender, 6.0, &[ANY, 0.0, ANY]), [0.0, 0.0, 6.0]);
    assert_eq!(divide(&mut lender, 6.0, &[2.0, ANY, ANY]), [2.0, 4.0, 0.0]);
    assert_eq!(divide(&mut lender, 6.0, &[ANY, ANY, ANY]), [0.0, 0.0, 6.0]);
}

#[test]
fn a_proportional_split_leaves_newcomers_only_the_rest() {
    let mut lender = Lender::new(Strategy::Proportional);
    assert_eq!(divide(&mut lender, 12.0, &[ANY, ANY]), [6.0, 6.0]);
    lender.received(0, 10.0);
    lender.received(1, 20.0);
    assert_eq!(divide(&mut lender, 12.0, &[ANY, ANY, ANY]), [4.0, 8.0, 0.0]);
    assert_eq!(divide(&mut lender, 12.0, &[1.0, 3.0, ANY, ANY]), [1.0, 3.0, 4.0, 4.0]);
}

#[test]
fn a_debtor_gets_nothing_more_until_it_repays() {
    let mut lender = Lender::new(Strategy::Equal).with_credit_limit(5.0).unwrap();
    lender.gave(0, 4.0);
    assert_eq!(divide(&mut lender, 4.0, &[ANY, ANY]), [1.0, 3.0]);
    lender.gave(0, 3.0);
    assert_eq!(divide(&mut lender, 4.0, &[ANY]), [0.0]);
    lender.received(0, 5.0);
    assert_eq!(lender.allowance(0), 3.0);
}

#[test]
fn a_negative_credit_limit_is_refused() {
    let error = Lender::<u8>::new(Strategy::Equal).with_credit_limit(-1.0).unwrap_err();
    assert_eq!(error.to_string(), "the credit limit is -1, but must be finite and at least 0");
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(1000))]

    #[test]
    fn every_strategy_lends_all_it_can_and_no_more(
        strategy in prop::sample::select(
            &[Strategy::Equal, Strategy::RoundRobin, Strategy::Proportional][..]
        ),
        peers in prop::collection::vec((0.0..9.0, 0..4u8, 0.0..9.0), 0..8),
        capacity in 0.0..30.0f64,
    ) {
        let mut lender = Lender::new(strategy).with_credit_limit(5.0).unwrap();
        let (mut wanted, mut limits) = (Vec::new(), Vec::new());
        for (peer, (want, received, given)) in peers.into_iter().enumerate() {
            lender.received(peer, f64::from(received));
            lender.gave(peer, given);
            wanted.push(want);
            limits.push((f64::from(received) - given + 5.0).clamp(0.0, want));
        }
        let shares = divide(&mut lender, capacity, &wanted);
        prop_assert!(shares.iter().zip(&limits).all(|(s, limit)| (0.0..=limit + 1e-9).contains(s)));
        assert_near(shares.iter().sum(), capacity.min(limits.iter().sum()), 1e-9);
    }
}
