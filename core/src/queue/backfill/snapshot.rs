//! What a plan is drawn from.

use crate::model::Time;
use crate::queue::calendar::Calendar;
use crate::queue::nodes::Nodes;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Snapshot<'a> {
    pub(crate) nodes: &'a Nodes,
    pub(crate) calendar: &'a Calendar,
    pub(crate) now: Time,
}
