//! A site of a log.

use gridweave_core::Cores;

use super::jobs::Jobs;

/// A site of a [`Log`](super::Log), and what was submitted there.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct LogSite {
    /// As the rows have it.
    pub(super) key: String,
    /// As the header has it.
    pub(super) title: Option<String>,
    pub(super) jobs: u64,
    pub(super) widest: Cores,
    pub(super) core_micros: u128,
}

impl LogSite {
    /// Its name, or `None` for the jobs to which the log gives no site.
    ///
    /// An SWF partition has the name that the header gives it, or else its number.
    pub fn name(&self) -> Option<&str> {
        Some(self.title.as_deref().unwrap_or(&self.key)).filter(|name| !name.is_empty())
    }

    /// Whether `name` is its name, or its number in an SWF log.
    pub fn is_called(&self, name: &str) -> bool {
        !name.is_empty() && (self.key == name || self.title.as_deref() == Some(name))
    }

    /// How many jobs it has.
    pub fn jobs(&self) -> u64 {
        self.jobs
    }

    /// The width of its widest job.
    pub fn widest(&self) -> Cores {
        self.widest
    }

    /// The cores times the runtime of all its jobs.
    pub fn core_seconds(&self) -> f64 {
        self.core_micros as f64 / 1e6
    }
}

/// Counts the jobs of the sites with these keys and titles, and keeps those that have any, in an
/// order that does not depend on that of the rows.
pub(super) fn tally(
    names: impl Iterator<Item = (String, Option<String>)>,
    Jobs { records, spans, .. }: &mut Jobs,
) -> Vec<LogSite> {
    let sites = names.map(|(key, title)| LogSite { key, title, ..LogSite::default() });
    let mut sites: Vec<_> = sites.enumerate().collect();
    for record in &*records {
        let site = &mut sites[record.site as usize].1;
        site.jobs += 1;
        site.widest = site.widest.max(record.cores);
        let runtime = spans.get(record.runtime);
        site.core_micros += u128::from(record.cores.0) * u128::from(runtime.as_micros());
    }
    let mut positions = vec![0; sites.len()];
    sites.retain(|(_, site)| site.jobs > 0);
    sites.sort_by_cached_key(|(_, site)| (site.key.parse().unwrap_or(u64::MAX), site.key.clone()));
    for (position, (old, _)) in sites.iter().enumerate() {
        positions[*old] = position as u32;
    }
    if positions.iter().enumerate().any(|(old, &new)| old != new as usize) {
        records.iter_mut().for_each(|record| record.site = positions[record.site as usize]);
    }
    sites.into_iter().map(|(_, site)| site).collect()
}
