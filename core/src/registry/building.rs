//! From a policy to its instances, whatever its factory does.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::breach::{Breach, BreachKind, RunError, panic_text};
use super::policies::Policies;
use super::policy::Policy;
use super::setup::Setup;

/// One instance for each site of `setup`, as the type `T` that the engine holds for the policy's role.
/// The policy's name is put before its warnings.
pub(super) fn instantiate<T: Any>(
    policy: &Policy,
    setup: &mut Setup<'_>,
    policies: &Policies,
    seed: u64,
) -> Result<T, RunError> {
    let breach = |kind, detail| {
        Box::new(Breach { detail, ..Breach::new(kind, None, policies, seed).by(policy) })
    };
    let instances = catch_unwind(AssertUnwindSafe(|| (policy.make)(setup)))
        .map_err(|payload| breach(BreachKind::Panic, panic_text(&*payload)))?
        .map_err(|error| policy.info().blame(error))?;
    let (count, sites) = (instances.count, setup.served().len());
    if count != sites {
        let detail = format!("it built {count} instances for {sites} sites");
        return Err(breach(BreachKind::Misuse, detail).into());
    }
    for text in &mut setup.warnings {
        *text = format!("{} `{}`: {text}", policy.role(), policy.name());
    }
    Ok(instances.take())
}
