//! End-to-end tests of buddy.
