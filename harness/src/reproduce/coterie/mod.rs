//! `reproduce coterie`.
