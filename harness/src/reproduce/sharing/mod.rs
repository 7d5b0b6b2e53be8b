//! `reproduce sharing`.
