//! The licenses that all sites share, which are locks with seats.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::error::WorldError;
use super::ids::LockId;
use super::world::Workload;

/// Makes a lock of each license that a job asks for, and gives the locks their seats.
pub(super) fn bind(seats: &BTreeMap<String, u32>, work: &mut Workload) -> Result<(), WorldError> {
    if let Some((name, _)) = seats.iter().find(|&(_, &seats)| seats == 0) {
        return Err(WorldError::new(
            format_args!("license {name:?}"),
            "seats",
            "must be at least 1",
        ));
    }
    if seats.is_empty() {
        return Ok(());
    }
    let mut ids: FxHashMap<String, usize> = work.locks.iter().cloned().zip(0..).collect();
    for needs in &mut work.needs {
        for (name, &taken) in needs.request.iter().flat_map(|request| &request.licenses) {
            let Some(&all) = seats.get(name) else { continue };
            if taken > all {
                needs.lacks_seats = true;
                continue;
            }
            let lock = LockId::new(*ids.entry(name.clone()).or_insert_with(|| {
                work.locks.push(name.clone());
                work.locks.len() - 1
            }));
            needs.locks.push(lock);
            needs.seats.extend((taken > 1).then_some((lock, taken)));
        }
        needs.locks.sort_unstable();
        needs.locks.dedup();
    }
    work.seats = work.locks.iter().map(|name| seats.get(name).copied().unwrap_or(1)).collect();
    Ok(())
}
