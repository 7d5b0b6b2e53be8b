//! The parameters of a scheduler, whichever scheme it has.

use gridweave_core::Span;

use crate::Scheme;

/// What the five have in common. The parameters of the same names are described in `parameters.rs`.
#[derive(Debug, Clone, Copy)]
pub(super) struct Settings {
    pub(super) scheme: Scheme,
    /// Whether `nash` replies by the printed formula.
    pub(super) is_printed: bool,
    pub(super) interval: Span,
    pub(super) window: Span,
    /// None if queues are ignored.
    pub(super) drain: Option<Span>,
    pub(super) within_terms: bool,
    pub(super) offers: usize,
    pub(super) partners: usize,
    pub(super) markup: f64,
    pub(super) rungs: u16,
}

impl Settings {
    /// How long a split, and the claims that go with it, stand if they are not renewed.
    pub(super) fn lease(&self) -> Span {
        self.interval * 3
    }
}
