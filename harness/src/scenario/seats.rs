//! The licenses that all sites share, as the jobs of logs name them.

use std::collections::BTreeMap;
use std::sync::Arc;

use gridweave_core::JobSpec;

use super::overrides::Overrides;
use super::workload::Trace;
use crate::input::quoted;
use crate::logs::{LogJob, is_called};

/// The seats of each license that all sites share.
pub(super) type Seats = BTreeMap<String, u32>;

/// Has a job ask for the shared licenses that it held in its log, by the scenario's names for them.
pub(super) fn claim(seats: &Seats, job: &mut JobSpec<'_>, recorded: LogJob<'_>) {
    let Some(asked) = recorded.spec(job.home).request else { return };
    for (license, &count) in &asked.licenses {
        if let Some(name) = seats.keys().find(|name| is_called(license, name)) {
            let licenses = &mut Arc::make_mut(job.request.get_or_insert_default()).licenses;
            licenses.remove(license);
            licenses.insert(name.clone(), count);
        }
    }
}

/// A warning for each license that `--locks` or `locks` names and whose seats are not given.
pub(super) fn guesses(seats: &Seats, traces: &[Trace], overrides: &Overrides) -> Vec<String> {
    let named = traces.iter().flat_map(|trace| trace.options.overridden_by(&overrides.read).locks);
    let mut named: Vec<_> = named.filter(|lock| !seats.contains_key(lock.trim())).collect();
    named.sort_unstable();
    named.dedup();
    let warn = |lock: &String| {
        format!(
            "warning: the license {} is taken to have one seat. To set its `seats`, give the \
             scenario a [[license]] of that name",
            quoted(lock.trim())
        )
    };
    named.iter().map(warn).collect()
}
