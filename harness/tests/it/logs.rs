//! End-to-end tests of logs.
