//! The policies for the Gridweave simulator.

mod casp;
mod critical_friends;
mod trusted;

use gridweave_core::Time;

use crate::Timestamp;

fn stamp(time: Time) -> Timestamp {
    Timestamp::from_millis(time.as_micros() / 1000)
}
