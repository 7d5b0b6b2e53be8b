//! Which keys the table of roles gives a scenario.

use gridweave_core::{Role, Takes};

/// The order that a queue has with no policy at all.
pub(crate) const SUBMIT_ORDER: &str = "submit-order";

/// The roles for which a site may name a policy of its own.
pub(crate) fn of_sites() -> impl Iterator<Item = Role> + Clone {
    Role::ALL.into_iter().filter(|role| role.info().is_key_of_sites)
}

/// Whether the policy at the top of a scenario is that of each site that names none, as a queue order is.
/// Any other is the run's.
pub(crate) fn is_inherited(role: Role) -> bool {
    role.info().is_key_of_sites && role.info().usual.is_none()
}

/// Whether several names for a role are policies to compare, and not a stack that all runs have.
pub(crate) fn is_compared(role: Role) -> bool {
    role.info().takes != Takes::Stack
}
