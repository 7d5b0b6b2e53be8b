//! `reproduce buddy`.
