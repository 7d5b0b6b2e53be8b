//! The names in the terms of sharing that stand for nothing, and so are likely to be misspelled.

use std::collections::{BTreeMap, BTreeSet};

use gridweave_core::{Terms, World};

use crate::input::{did_you_mean, quoted};

/// Each list of names in some terms: its key, whether it names users, and the names.
fn lists(terms: &Terms) -> impl Iterator<Item = (&'static str, bool, &String)> {
    let lists = [
        ("movable_users", true, terms.movable_users.as_ref()),
        ("pinned_users", true, Some(&terms.pinned_users)),
        ("movable_partitions", false, terms.movable_partitions.as_ref()),
        ("pinned_partitions", false, Some(&terms.pinned_partitions)),
    ];
    lists.into_iter().flat_map(|(key, is_user, names)| {
        names.into_iter().flatten().map(move |name| (key, is_user, name))
    })
}

pub(super) fn names_any(terms: &Terms) -> bool {
    lists(terms).next().is_some()
}

/// A warning for each name that none of the sites whose terms have it knows, as a user of its jobs or as
/// a partition.
pub(super) fn warnings(world: &World) -> Vec<String> {
    let mut known = vec![[BTreeSet::<&str>::new(), BTreeSet::new()]; world.sites().len()];
    for job in world.jobs() {
        let [partitions, users] = &mut known[job.home().index()];
        partitions.extend(job.request().partitions.iter().map(String::as_str));
        users.extend(job.user().map(|user| world.user_name(user)));
    }
    for (site, [partitions, _]) in world.sites().iter().zip(&mut known) {
        let own = site.cluster.iter().flat_map(|cluster| &cluster.partitions);
        partitions.extend(own.map(|partition| partition.name.as_str()));
    }
    let mut holders = BTreeMap::<_, Vec<&BTreeSet<&str>>>::new();
    for (site, known) in world.sites().iter().zip(&known) {
        for term @ (_, is_user, _) in lists(&site.sharing) {
            holders.entry(term).or_default().push(&known[usize::from(is_user)]);
        }
    }
    holders.retain(|(.., name), known| !known.iter().any(|own| own.contains(name.as_str())));
    let warning = |((key, is_user, name), known): ((_, bool, &String), Vec<&BTreeSet<&str>>)| {
        let what = if is_user { "the user of no job" } else { "no partition" };
        let known: BTreeSet<&str> = known.into_iter().flatten().copied().collect();
        let advice =
            if known.is_empty() { "there are none".into() } else { did_you_mean(name, known) };
        format!(
            "warning: `{key}` names {}, which is {what} of the sites that have this term: {advice}",
            quoted(name)
        )
    };
    holders.into_iter().map(warning).collect()
}
