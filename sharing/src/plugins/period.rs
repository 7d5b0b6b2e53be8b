//! The periods of the policies' timers.

use gridweave_core::{ParameterError, Span};

/// Refuses a timer so short that a run would never get past it.
pub(super) fn require_a_second(key: &'static str, span: Span) -> Result<(), ParameterError> {
    if span >= Span::from_secs(1) {
        return Ok(());
    }
    Err(ParameterError::new(key, format!("must be at least 1s, not {span}")))
}
