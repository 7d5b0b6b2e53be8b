//! The users and groups of archives. Each log numbers its own, so a number means nothing in another.

use std::sync::Arc;

use super::log::Log;

/// If there are archives of several `names`, calls user 7 of each `7@NAME`, and its groups likewise.
pub(crate) fn tell_users_apart(logs: &mut [Log], names: &[&str]) {
    let mut archives =
        Vec::from_iter(logs.iter_mut().zip(names).filter(|(log, _)| log.metadata.is_anonymous));
    if archives.iter().all(|(_, name)| *name == archives[0].1) {
        return;
    }
    for (log, name) in &mut archives {
        let suffix = format!("@{name}");
        log.jobs.users.iter_mut().filter(|user| !user.is_empty()).for_each(|user| *user += &suffix);
        for requirements in &mut log.jobs.requirements {
            let account = requirements
                .request
                .as_mut()
                .and_then(|request| Arc::make_mut(request).account.as_mut());
            account.into_iter().for_each(|account| *account += &suffix);
            // An archive's jobs have no licenses.
            requirements.unlicensed.clone_from(&requirements.request);
        }
        log.metadata.name_suffix = Some(suffix);
    }
}
