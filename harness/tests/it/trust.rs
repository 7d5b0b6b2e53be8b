//! End-to-end tests of trust.
