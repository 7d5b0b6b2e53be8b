//! What a plan is drawn from.

use super::calendar::Calendar;
use super::machines::Machines;
use crate::model::Time;

#[derive(Debug, Clone, Copy)]
pub(super) struct Scene<'a> {
    pub(super) machines: &'a Machines,
    pub(super) calendar: &'a Calendar,
    pub(super) now: Time,
}
