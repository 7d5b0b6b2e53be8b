//! The types that tell the three contexts apart.

/// Marks the context of a scheduler.
pub enum Scheduling {}

/// Marks the context of a discovery policy.
pub enum Discovering {}

/// Marks the context of a mutex policy.
pub enum Locking {}
