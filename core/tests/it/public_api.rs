//! The built-in policies use only the public API: their source is compiled here, outside their crate,
//! so a call of anything private fails the build of the tests.

/// They are in the catalog already.
macro_rules! register {
    ($($entry:tt)*) => {};
}

#[allow(dead_code, reason = "they are only compiled")]
#[path = "../../src/policies/mod.rs"]
mod policies;
