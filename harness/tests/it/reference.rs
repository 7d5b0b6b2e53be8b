//! End-to-end tests of reference.
