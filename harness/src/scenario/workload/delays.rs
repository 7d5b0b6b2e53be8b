//! What a site's keys `hold` and `unexplained` do to its logged jobs.

use gridweave_core::{JobSpec, Span};

use crate::input::KeyPath;
use crate::scenario::spec::{ClassWait, End, Hold, Invalid, SiteTable, site_ranges};

/// Those of one site. They change its jobs and not its cores, so they hold in any what-if.
#[derive(Debug, Clone)]
pub(crate) struct Delays {
    hold: Option<Hold>,
    classes: Vec<ClassWait>,
    stretch: Option<f64>,
}

impl Delays {
    /// Those of each site, up to the last that has any.
    pub(crate) fn all(tables: &[SiteTable]) -> Result<Vec<Option<Self>>, Invalid> {
        let mut all = Vec::new();
        for (table, path, ids) in site_ranges(tables).filter(|(table, ..)| table.has_delays()) {
            all.resize(ids.start, None);
            all.resize(ids.end, Some(Self::new(table, &path)?));
        }
        Ok(all)
    }

    fn new(table: &SiteTable, path: &KeyPath) -> Result<Self, Invalid> {
        if table.hold.is_some_and(|hold| !(0.0..=1.0).contains(&hold.share)) {
            return Err(Invalid::at(path.key("hold").key("share"), "must be from 0 to 1"));
        }
        if table.unexplained_stretch.is_some_and(|factor| !(1.0..=100.0).contains(&factor)) {
            return Err(Invalid::at(path.key("unexplained_stretch"), "must be from 1 to 100"));
        }
        let (classes, stretch) = match table.unexplained_as.unwrap_or_default() {
            End::Hold => (table.unexplained.clone(), None),
            End::Queueing => (Vec::new(), table.unexplained_stretch),
        };
        Ok(Self { hold: table.hold, classes, stretch })
    }

    /// Delays the job at that position in the logs.
    pub(super) fn apply(&self, job: &mut JobSpec<'_>, position: usize) {
        // The multiples of the golden ratio fill the unit interval evenly, in any stretch of the log.
        let is_held = |hold: &Hold| (position as f64 * 0.618_033_988_749_895).fract() < hold.share;
        let class = self.classes.iter().find(|class| class.takes(job.cores.0, job.estimate));
        let wait = self.hold.filter(is_held).map_or(Span::ZERO, |hold| hold.duration)
            + class.map_or(Span::ZERO, |class| class.wait);
        if !wait.is_zero() {
            let gate = job.gate.get_or_insert_default();
            gate.not_before = gate.not_before.max(Some(job.submit + wait));
        }
        if let Some(factor) = self.stretch {
            let stretched = |span: Span| span.mul_f64(factor).min(Span::LIMIT);
            (job.runtime, job.estimate) = (stretched(job.runtime), stretched(job.estimate));
        }
    }
}
