//! A comparison whose rows are scenarios that have the same jobs.

use std::sync::Arc;

use super::design::Entry;
use super::lineup::Contender;
use super::request::{GridOptions, Request};
use crate::Error;
use crate::runs::trial::recipe;
use crate::scenario::Scenario;

/// The `first` scenario and the `others`, each under its own policies, or none if there are no others. Of the
/// first's `[compare]` table, the lists and sweeps are then taken out of the `request`.
pub(super) fn contenders(
    first: &Scenario,
    others: &[Scenario],
    options: &GridOptions,
    request: &mut Request,
) -> Result<Vec<Contender>, Error> {
    if others.is_empty() {
        return Ok(Vec::new());
    }
    let has_lists = options.policies.by_role.values().any(|names| !names.is_empty());
    if has_lists || options.each_trace || !options.sweep.is_empty() {
        return Err(Error::input(
            "several scenarios are each run as they are: leave out the policies, --sweep and --each-trace",
        ));
    }
    (request.sweeps, request.queues) = (Vec::new(), Vec::new());
    let mut all = vec![Contender::new(first.own_policies()?)];
    for (place, other) in others.iter().enumerate() {
        if others[..place].iter().chain([first]).any(|earlier| earlier.name() == other.name()) {
            return Err(Error::input(format!("{} is given twice", other.name())));
        }
        let refuse = |difference: String| {
            Error::input(format!(
                "{} must have the same jobs as {}, but {difference}",
                other.name(),
                first.name()
            ))
        };
        let own =
            other.drawn_as(first).map_err(|error| refuse(format!("cannot draw them: {error}")))?;
        if let Some(difference) = own.difference_in_jobs(first)? {
            return Err(refuse(difference));
        }
        let contender = Contender::new(own.own_policies()?);
        all.push(Contender { scenario: Some(Arc::new(own)), ..contender });
    }
    Ok(all)
}

/// Calls each entry but the reference by its scenario.
pub(super) fn name_entries(entries: &mut [Entry], first: &Scenario, contenders: &[Contender]) {
    for (entry, contender) in entries.iter_mut().zip(contenders).skip(1) {
        entry.family = contender.scenario.as_deref().unwrap_or(first).name().into();
        if let Some(own) = &contender.scenario {
            entry.recipe =
                format!("{} {}", recipe(own, &contender.policies, false), own.fingerprint());
            entry.sites = Some(own.site_count());
        }
    }
}
