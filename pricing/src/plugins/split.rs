//! One buyer's step of each scheme, from the quotes that it has.

use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;

use super::message::{Seller, nominal_price};
use super::settings::Settings;
use crate::Scheme;
use crate::flows::Aim;
use crate::water_filling::{Vessel, pour};

/// Above this utilization, sellers are taken to be faster than they are.
const BUSIEST: f64 = 0.95;

/// Sets the share of each seller, which are in order of site, for work that arrives at `load`.
pub(super) fn split(
    &Settings { scheme, is_printed, .. }: &Settings,
    sellers: &mut [Seller],
    load: f64,
    rng: &mut Xoshiro256PlusPlus,
) {
    let taken = |seller: &Seller| {
        let quote = &seller.quote;
        quote.reserved + if scheme == Scheme::Gosp { quote.claimed_earlier } else { quote.claimed }
    };
    let mut rooms: Vec<Room> = (sellers.iter().enumerate())
        .map(|(index, seller)| Room { index, rate: seller.quote.rate(), taken: taken(seller) })
        .collect();
    // Jobs with no work to speak of still need somewhere to go.
    let load = load.max(1e-9 * rooms.iter().map(|room| room.rate).sum::<f64>());
    let utilization = make_fit(&mut rooms, load);
    sellers.iter_mut().for_each(|seller| seller.share = 0.0);
    match scheme {
        Scheme::Nash if is_printed => water_fill(Aim::Printed, sellers, &rooms, load),
        Scheme::Nash => water_fill(Aim::Own, sellers, &rooms, load),
        Scheme::Gosp => water_fill(Aim::Printed, sellers, &rooms, load),
        Scheme::Optimal => water_fill(Aim::System, sellers, &rooms, load),
        Scheme::FillFirst => fill(sellers, &rooms, load, utilization),
        Scheme::FillRandom => {
            rooms.shuffle(rng);
            fill(sellers, &rooms, load, utilization);
        }
    }
}

#[derive(Debug)]
struct Room {
    index: usize,
    rate: f64,
    taken: f64,
}

/// Drops the rooms that are full. In overload it first raises all rates by one factor until the
/// load fits, so that the excess spreads in proportion to capacity. Returns the utilization.
fn make_fit(rooms: &mut Vec<Room>, load: f64) -> f64 {
    loop {
        let (rate, demand) = rooms
            .iter()
            .fold((0.0, load), |(rate, sum), room| (rate + room.rate, sum + room.taken));
        let (factor, count) = ((demand / rate / BUSIEST).max(1.0), rooms.len());
        rooms.retain(|room| room.taken < factor * room.rate);
        if rooms.len() == count {
            rooms.iter_mut().for_each(|room| room.rate *= factor);
            return demand / (factor * rate);
        }
    }
}

fn water_fill(aim: Aim, sellers: &mut [Seller], rooms: &[Room], load: f64) {
    let nominal = nominal_price(&*sellers);
    let vessel = |&Room { index, rate, taken }: &Room| {
        let Seller { price, quote, .. } = &sellers[index];
        let weight = quote.cores * aim.weight(price.max(nominal), rate, rate - taken, quote.spend);
        Vessel::new(index, rate - taken, weight)
    };
    let mut vessels: Vec<Vessel> = rooms.iter().map(vessel).collect();
    if pour(&mut vessels, load).is_some() {
        vessels.iter().for_each(|vessel| sellers[vessel.computer].share = vessel.flow / load);
    }
}

fn fill(sellers: &mut [Seller], rooms: &[Room], load: f64, utilization: f64) {
    let (cap, mut left) = ((1.0 + utilization) / 2.0, load);
    for room in rooms {
        let flow = (cap * room.rate - room.taken).clamp(0.0, left);
        sellers[room.index].share = flow / load;
        left -= flow;
    }
}
