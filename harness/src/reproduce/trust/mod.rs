//! `reproduce trust`.
