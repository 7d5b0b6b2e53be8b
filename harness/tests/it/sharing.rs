//! End-to-end tests of sharing.
