//! End-to-end tests of compare.
