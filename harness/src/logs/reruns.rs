//! Jobs that were preempted and ran again.
//!
//! A log has a row for each of their runs. At a site that preempts, the replay makes the lost runs
//! itself, so to replay the log's too would count them twice.

use rustc_hash::FxHashMap;

use super::log::Log;
use super::record::Packed;
use super::site::tally;

/// The log with one job for all the runs of each preempted job at the sites that `preempts` holds
/// for, unless it has none. That job comes with its first run, and takes as long as its last.
pub(crate) fn join_reruns(log: &Log, preempts: impl Fn(usize) -> bool) -> Option<Log> {
    let jobs = &log.jobs;
    let was_preempted = |position: usize| {
        jobs.records[position]
            .requirements
            .among(&jobs.requirements)
            .is_some_and(|run| run.was_preempted)
    };
    jobs.requirements.iter().find(|run| run.was_preempted)?;
    let key = |position| (jobs.get(position).site(), jobs.get(position).key());
    let preempted = (0..jobs.records.len()).filter(|&at| was_preempted(at) && preempts(key(at).0));
    let mut runs: FxHashMap<_, _> = preempted.map(|position| (key(position), Vec::new())).collect();
    for position in 0..jobs.records.len() {
        runs.get_mut(&key(position)).into_iter().for_each(|runs| runs.push(position));
    }
    runs.retain(|_, runs| runs.len() > 1);
    let mut joined = (!runs.is_empty()).then(|| log.clone())?;
    let mut is_kept = vec![true; jobs.records.len()];
    for mut runs in runs.into_values() {
        runs.sort_by_key(|&position| {
            (jobs.get(position).submit(), jobs.get(position).recorded_wait())
        });
        for runs in runs.chunk_by(|&earlier, _| was_preempted(earlier)) {
            let &[first, .., last] = runs else { continue };
            let later = jobs.get(last).submit() - jobs.get(first).submit();
            let wait =
                jobs.get(last).recorded_wait().map(|wait| joined.jobs.spans.pack(later + wait));
            let record = &mut joined.jobs.records[first];
            (record.runtime, record.wait) =
                (jobs.records[last].runtime, wait.unwrap_or(Packed::NONE));
            runs[1..].iter().for_each(|&position| is_kept[position] = false);
        }
    }
    joined.jobs.retain(&is_kept);
    joined.sites =
        tally(joined.sites.drain(..).map(|site| (site.key, site.title)), &mut joined.jobs);
    Some(joined)
}
