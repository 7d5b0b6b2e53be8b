//! The Gridweave simulation engine.
