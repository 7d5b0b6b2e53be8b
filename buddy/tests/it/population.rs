//! Worlds of equal and unequal time zones.

use gridweave_buddy::{Error, Population};

#[test]
fn the_papers_world_has_five_computers_in_each_of_24_zones() {
    let computers: Vec<_> = Population::even(5).computers(1).collect();
    let offsets: Vec<f64> = computers.iter().map(|computer| computer.utc_offset_hours()).collect();
    assert_eq!(offsets, (-11..=12).flat_map(|zone| [f64::from(zone); 5]).collect::<Vec<_>>());
    assert!(computers.iter().cloned().eq(Population::even(5).computers(1)));
    assert!(computers.iter().cloned().ne(Population::even(5).computers(2)));
}

#[test]
fn spare_computers_go_to_the_largest_remainders() {
    let mut shares = [0.0; 24];
    shares[..3].copy_from_slice(&[14.0, 27.0, 59.0]);
    let population = Population::in_proportion(10, shares).unwrap();
    assert_eq!(population.zones()[..4], [1, 3, 6, 0]);
    assert_eq!(population.computers(1).count(), 10);
}

#[test]
fn shares_that_make_no_proportion_are_refused() {
    let one_is = |share| std::array::from_fn(|zone| if zone == 0 { share } else { 1.0 });
    for shares in [[0.0; 24], one_is(-1.0), one_is(f64::NAN), one_is(f64::INFINITY)] {
        assert_eq!(Population::in_proportion(10, shares), Err(Error::Shares));
    }
}
