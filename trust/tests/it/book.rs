//! The trust book against the paper's formulas, worked by hand.

use std::time::Duration;

use gridweave_trust::Outcome::{Failure, Success};
use gridweave_trust::{
    Decay, Dispatch, Error, Growth, HalfLife, Opinion, Outcome, Settings, Snapshot, Suitability,
    Timestamp, Trust, TrustBook,
};
use proptest::prelude::*;

type Book = TrustBook<char, u8, char>;

const START: Timestamp = Timestamp::from_secs(0);

fn hours(hours: u64) -> Timestamp {
    Timestamp::from_secs(hours * 3600)
}

fn hour() -> HalfLife {
    HalfLife::new(Duration::from_secs(3600)).unwrap()
}

fn decaying(decay: Decay) -> Book {
    Book::new(Settings::default().decay(decay))
}

fn trust(score: f64) -> Trust {
    Trust::new(score).unwrap()
}

fn repeat(book: &mut Book, node: char, outcome: Outcome, times: u32, now: Timestamp) {
    (0..times).for_each(|_| book.record(node, 0, outcome, now));
}

#[track_caller]
fn assert_trust(book: &Book, node: char, now: Timestamp, expected: f64) {
    let score = book.trust(&node, &0, now).get();
    assert!((score - expected).abs() < 1e-12, "{score} is not {expected}");
}

/// A book that trusts `a` at 0.8 and `b` at 0.5.
fn with_two_neighbors(settings: Settings<u8, char>, now: Timestamp) -> Book {
    let mut book = Book::new(settings);
    repeat(&mut book, 'a', Success, 3, now);
    book.meet('b');
    book
}

fn names<'a>(nodes: impl IntoIterator<Item = &'a char>) -> String {
    nodes.into_iter().collect()
}

#[test]
fn initial_trust_averages_the_default_and_the_products_along_each_path() {
    let mut book = with_two_neighbors(Settings::default(), START);
    book.hear('a', 'x', 0, Opinion::new(trust(0.5), 1, START), START);
    book.hear('b', 'x', 0, Opinion::new(trust(1.0), 1, START), START);
    assert_trust(&book, 'x', START, 7.0 / 15.0);
}

#[test]
fn opinions_are_weighted_by_interactions_and_decay_by_the_hearers_half_life() {
    let now = hours(1);
    let mut book = with_two_neighbors(Settings::default().decay(Decay::Score(hour())), now);
    book.hear('a', 'x', 0, Opinion::new(trust(0.5), 3, now), now);
    book.hear('b', 'x', 0, Opinion::new(trust(1.0), 1, START), now);
    assert_trust(&book, 'x', now, 0.39);
    assert_trust(&book, 'x', hours(2), (0.5 + 0.6 + 0.125) / 5.0);
}

#[test]
fn under_evidence_decay_an_old_opinion_keeps_its_score_and_loses_weight() {
    let mut book = with_two_neighbors(Settings::default().decay(Decay::Evidence(hour())), START);
    book.hear('a', 'x', 0, Opinion::new(trust(1.0), 8, START), START);
    book.hear('b', 'x', 0, Opinion::new(trust(0.2), 4, hours(1)), hours(2));
    assert_trust(&book, 'x', hours(2), (0.5 + 0.8 * 2.0 + 0.1 * 2.0) / 5.0);
}

#[test]
fn a_weight_limit_of_one_gives_the_unweighted_formula() {
    let mut book = with_two_neighbors(Settings::default().max_opinion_weight(1), START);
    book.hear('a', 'x', 0, Opinion::new(trust(0.5), 300, START), START);
    book.hear('b', 'x', 0, Opinion::new(trust(1.0), u64::MAX, START), START);
    assert_trust(&book, 'x', START, 7.0 / 15.0);
}

#[test]
fn a_neighbor_that_repeats_itself_counts_once() {
    let mut book = with_two_neighbors(Settings::default(), START);
    for score in [0.1, 0.1, 1.0] {
        book.hear('a', 'x', 0, Opinion::new(trust(score), 1, START), START);
    }
    assert_trust(&book, 'x', START, (0.5 + 0.8) / 2.0);
}

#[test]
fn strangers_self_praise_and_hearsay_after_experience_are_ignored() {
    let mut book = with_two_neighbors(Settings::default(), START);
    let before = book.clone();
    let praise = Opinion::new(Trust::FULL, 100, START);
    assert!(!book.hear('z', 'x', 0, praise, START));
    assert!(!book.hear('b', 'b', 0, praise, START));
    assert!(!book.hear('b', 'a', 0, praise, START));
    assert_eq!(book, before);
}

#[test]
fn experience_starts_from_the_initial_trust_and_only_experience_is_passed_on() {
    let mut book = with_two_neighbors(Settings::default(), START);
    book.hear('a', 'x', 0, Opinion::new(Trust::FULL, 1, START), START);
    assert_eq!(book.opinion(&'x', &0), None);
    book.record('x', 0, Failure, hours(1));
    assert_trust(&book, 'x', hours(1), 2.0 * 0.65 / 3.0);
    let opinion = book.opinion(&'x', &0).unwrap();
    assert_eq!((opinion.interactions(), opinion.last_interaction()), (1, hours(1)));
    assert_eq!(book.opinions(&'x').collect::<Vec<_>>(), [(&0, opinion)]);
}

#[test]
fn the_papers_decay_halves_the_score_and_sinks_a_friend_below_a_stranger() {
    let mut book = decaying(Decay::Score(hour()));
    repeat(&mut book, 'a', Success, 3, START);
    assert_trust(&book, 'a', hours(1), 0.4);
    assert_trust(&book, 'a', hours(3), 0.1);
    assert_trust(&book, 'z', hours(3), 0.5);
    book.record('a', 0, Success, hours(3));
    assert_trust(&book, 'a', hours(3), 5.0 / 6.0);
}

#[test]
fn evidence_decay_returns_friend_and_foe_to_the_default() {
    let mut book = decaying(Decay::Evidence(hour()));
    repeat(&mut book, 'a', Success, 8, START);
    repeat(&mut book, 'b', Failure, 8, START);
    assert_trust(&book, 'a', hours(2), 3.0 / 4.0);
    assert_trust(&book, 'b', hours(2), 1.0 / 4.0);
    assert_trust(&book, 'b', hours(100), 0.5);
    repeat(&mut book, 'a', Failure, 3, hours(2));
    assert_trust(&book, 'a', hours(2), 3.0 / 7.0);
}

#[test]
fn a_clock_that_runs_backwards_does_not_inflate_a_score() {
    let mut book = decaying(Decay::Score(hour()));
    repeat(&mut book, 'a', Success, 3, hours(5));
    assert_trust(&book, 'a', START, 0.8);
}

#[test]
fn a_member_gets_its_organizations_default_until_it_is_forgotten() {
    let settings =
        Settings::default().default_trust(trust(0.2)).organization_trust('V', trust(0.9));
    let mut book = Book::new(settings);
    book.meet_member('a', 'V');
    book.meet_member('b', 'W');
    assert_trust(&book, 'a', START, 0.9);
    assert_trust(&book, 'b', START, 0.2);
    assert_eq!(names(book.friends(START)), "a");
    book.forget(&'a');
    assert_trust(&book, 'a', START, 0.2);
}

#[test]
fn friends_are_strictly_above_the_threshold_of_their_service() {
    let mut book = Book::new(Settings::default().service_threshold(1, trust(0.75)));
    book.meet('a');
    book.record('b', 0, Success, START);
    for (node, successes) in [('c', 2), ('d', 3)] {
        (0..successes).for_each(|_| book.record(node, 1, Success, START));
    }
    assert_eq!(names(book.friends_for(&0, START)), "b");
    assert_eq!(names(book.friends_for(&1, START)), "d");
    assert_eq!(names(book.friends(START)), "bd");
}

#[test]
fn the_choice_is_by_trust_times_suitability_and_the_first_wins_a_tie() {
    let book = with_two_neighbors(Settings::default(), START);
    let choose = |offers: [(char, f64); 2]| {
        let offers = offers.map(|(node, offer)| (node, Suitability::new(offer).unwrap()));
        book.choose(offers, &0, START).map(|(node, value)| (node, value.get()))
    };
    assert_eq!(choose([('b', 0.7), ('a', 0.5)]), Some(('a', 0.4)));
    assert_eq!(choose([('a', 0.5), ('b', 0.9)]), Some(('b', 0.45)));
    assert_eq!(choose([('b', 0.8), ('a', 0.5)]), Some(('b', 0.4)));
    assert_eq!(book.choose([], &0, START), None);
}

/// Friends `a` and `p` for service 0 and `b` for service 1, and a mere acquaintance `n`.
fn community() -> Book {
    let mut book = Book::default();
    for (node, service) in [('a', 0), ('p', 0), ('b', 1)] {
        book.record(node, service, Success, START);
    }
    book.meet('n');
    book
}

#[test]
fn each_growth_rule_introduces_more_than_the_one_before() {
    let rules = [Growth::None, Growth::Restrict, Growth::Optimized, Growth::Massive];
    let introduced = rules.map(|growth| names(community().introductions(growth, &'p', START)));
    assert_eq!(introduced, ["", "", "ab", "abn"]);
}

#[test]
fn relays_go_to_friends_and_never_back_to_the_initiator() {
    let relays =
        |growth, dispatch, from| names(community().relays(growth, dispatch, &from, &0, START));
    assert_eq!(relays(Growth::Massive, Dispatch::None, 'p'), "");
    assert_eq!(relays(Growth::None, Dispatch::Tolerant, 'p'), "");
    assert_eq!(relays(Growth::Optimized, Dispatch::Restrict, 'p'), "a");
    assert_eq!(relays(Growth::Optimized, Dispatch::Restrict, 'n'), "");
    assert_eq!(relays(Growth::Optimized, Dispatch::Tolerant, 'n'), "ap");
    assert_eq!(relays(Growth::Massive, Dispatch::Restrict, 'p'), "ab");
}

#[test]
fn values_out_of_range_are_refused_by_name() {
    for bad in [-0.1, 1.1, f64::NAN, f64::INFINITY] {
        assert!(Trust::new(bad).is_err() && Suitability::new(bad).is_err());
    }
    assert_eq!(
        Trust::new(2.0).unwrap_err().to_string(),
        "a trust score must be from 0 to 1, not 2"
    );
    assert_eq!(HalfLife::new(Duration::ZERO), Err(Error::HalfLife(Duration::ZERO)));
    assert_eq!(trust(-0.0).cmp(&Trust::ZERO), std::cmp::Ordering::Equal);
}

const SNAPSHOT: &str = r#"{"format":1,"peers":[{"node":"x","organization":"V","records":[{"service":0,"basis":{"experience":{"initial":0.5,"successes":3.0,"failures":0.0,"interactions":3,"last_interaction_ms":0}}}]},{"node":"y","organization":null,"records":[]}]}"#;

#[test]
fn a_snapshot_has_a_stable_versioned_form() {
    let mut book = Book::default();
    book.meet_member('x', 'V');
    book.meet('y');
    repeat(&mut book, 'x', Success, 3, START);
    assert_eq!(serde_json::to_string(&book.snapshot()).unwrap(), SNAPSHOT);
}

#[test]
fn consulting_a_snapshot_informs_only_about_known_nodes() {
    let snapshot = serde_json::from_str(SNAPSHOT).unwrap();
    let mut book = with_two_neighbors(Settings::default(), START);
    book.consult(&'a', &snapshot, START);
    assert!(!book.knows(&'x'));
    book.meet('x');
    book.consult(&'a', &snapshot, START);
    assert_trust(&book, 'x', START, (0.5 + 0.8 * 3.0 * 0.8) / 4.0);
}

#[test]
fn a_damaged_snapshot_is_refused_with_the_cause() {
    for (good, bad, cause) in [
        (r#""format":1"#, r#""format":2"#, "has format 2"),
        ("0.5", "1.5", "from 0 to 1, not 1.5"),
        ("3.0", "-3.0", "interactions must be from 0"),
        ("3.0", "1e308", "interactions must be from 0"),
        ("failures", "faults", "unknown field `faults`"),
    ] {
        let read = serde_json::from_str::<Snapshot<char, u8, char>>(&SNAPSHOT.replace(good, bad));
        let message = read.unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
    let twice = serde_json::from_str(&SNAPSHOT.replace(r#""y""#, r#""x""#)).unwrap();
    assert_eq!(Book::restore(Settings::default(), twice), Err(Error::Repeated(2)));
}

proptest! {
    #[test]
    fn evidence_decay_equals_weighting_each_outcome_by_its_age(
        history in prop::collection::vec((any::<bool>(), 0..7200_u64), 0..40),
        idle in 0..20_000_u64,
    ) {
        let mut book = decaying(Decay::Evidence(hour()));
        let end = history.iter().map(|(_, gap)| gap).sum::<u64>() + idle;
        let (mut at, mut successes, mut all) = (0, 0.0, 0.0);
        for (succeeded, gap) in history {
            at += gap;
            book.record('a', 0, if succeeded { Success } else { Failure }, Timestamp::from_secs(at));
            let weight = 0.5_f64.powf((end - at) as f64 / 3600.0);
            successes += if succeeded { weight } else { 0.0 };
            all += weight;
        }
        assert_trust(&book, 'a', Timestamp::from_secs(end), (successes + 1.0) / (all + 2.0));
    }

    #[test]
    fn any_book_survives_a_trip_through_json(
        steps in prop::collection::vec(
            (0..3_u8, prop::char::range('a', 'e'), prop::char::range('a', 'e'), 0..2_u8, 0.0..=1.0, any::<u64>(), 0..99_u64),
            0..40,
        ),
    ) {
        let settings = Settings::default().decay(Decay::Evidence(hour()));
        let mut book = Book::new(settings.clone());
        for (step, node, neighbor, service, score, interactions, at) in steps {
            match step {
                0 => book.record(node, service, Success, hours(at)),
                1 => book.record(node, service, Failure, hours(at)),
                _ => _ = book.hear(neighbor, node, service, Opinion::new(trust(score), interactions, START), hours(at)),
            }
        }
        let json = serde_json::to_string(&book.snapshot()).unwrap();
        prop_assert_eq!(Book::restore(settings, serde_json::from_str(&json).unwrap()), Ok(book));
    }
}
