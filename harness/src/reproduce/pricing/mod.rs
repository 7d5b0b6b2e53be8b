//! `reproduce pricing`.
