//! Self-regulating neighborhoods that lend idle capacity fairly.
