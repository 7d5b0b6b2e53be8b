//! Batch logs.
