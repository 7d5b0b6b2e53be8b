//! `--keep`: columns that mean nothing to the engine, and that a policy wants to read.

use std::collections::BTreeMap;

use super::requirements::{Requirements, RequirementsId, RequirementsTable};
use crate::input::{did_you_mean, header_key, quoted};

#[derive(Debug, Default)]
pub(super) struct KeptColumns {
    /// Each by the user's name for it, and with its place in the last header that was seen.
    wanted: Vec<(String, Option<usize>)>,
    header: Vec<String>,
    /// Those that no header has had.
    missing: Vec<String>,
}

impl KeptColumns {
    pub(super) fn new(names: &[String]) -> Self {
        let missing = Vec::from_iter(names.iter().map(|name| name.trim().to_owned()));
        let wanted = missing.iter().map(|name| (name.clone(), None)).collect();
        Self { wanted, header: Vec::new(), missing }
    }

    /// The requirements `id` with the kept values of a row under `header`. Empty cells are left out.
    #[inline]
    pub(super) fn add<'a>(
        &mut self,
        id: RequirementsId,
        header: &[String],
        cell: impl Fn(usize) -> Option<&'a str>,
        table: &mut RequirementsTable,
    ) -> RequirementsId {
        if self.wanted.is_empty() {
            return id;
        }
        if self.header != header {
            self.locate(header);
        }
        let cells = self.wanted.iter().filter_map(|(name, at)| Some((name, cell((*at)?)?)));
        let cells = cells.filter(|(_, text)| !text.is_empty());
        let extra = BTreeMap::from_iter(cells.map(|(name, text)| (name.clone(), text.to_owned())));
        let plain = id.among(&table.all).cloned().unwrap_or_default();
        table.intern(("kept", id, &extra), || {
            let mut request = plain.request.as_deref().cloned().unwrap_or_default();
            request.extra.clone_from(&extra);
            let Requirements { request, unlicensed, .. } = Requirements::of(request);
            Requirements { request, unlicensed, ..plain }
        })
    }

    /// `name` also stands for sacct's `JobName`.
    fn locate(&mut self, header: &[String]) {
        let place = |key: &str| header.iter().position(|cell| header_key(cell) == key);
        for (name, at) in &mut self.wanted {
            let key = header_key(name);
            *at = place(&key).or_else(|| place("jobname").filter(|_| key == "name"));
            self.missing.retain(|other| at.is_none() || other != name);
        }
        self.header = header.into();
    }

    /// Says which column the log lacks, if it lacks one.
    pub(super) fn fault(&self) -> Option<String> {
        let name = self.missing.first()?;
        let advice = match self.header.is_empty() {
            true => "only CSV and the text of sacct have columns to keep".into(),
            false => did_you_mean(name, &self.header),
        };
        Some(format!("`keep`: there is no column {}: {advice}", quoted(name)))
    }
}
