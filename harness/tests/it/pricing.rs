//! End-to-end tests of pricing.
