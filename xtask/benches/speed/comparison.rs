//! Comparing schedulers on the federations of `bench/`.

use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use tempfile::TempDir;
use xtask::bench::Selection;

use crate::measure::{Result, check_names, gridweave, traces};

/// A federation, or a set of terms: a part of a scenario.
pub(crate) struct File {
    pub(crate) name: String,
    text: String,
}

/// The files of one folder of `bench/`, by name.
fn files(folder: &str) -> Result<Vec<File>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../bench").join(folder))?
    {
        let entry = entry?;
        if let Some(name) = entry.file_name().to_string_lossy().strip_suffix(".toml") {
            files.push(File { name: name.into(), text: fs::read_to_string(entry.path())? });
        }
    }
    files.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(files)
}

/// The comparisons that were asked for, and the folder in which they are made.
pub(crate) struct Comparisons<'s> {
    /// The federations of each half that has any.
    pub(crate) halves: Vec<(&'static str, Vec<File>)>,
    pub(crate) terms: Vec<File>,
    selection: &'s Selection,
    scratch: TempDir,
}

impl<'s> Comparisons<'s> {
    pub(crate) fn new(selection: &'s Selection) -> Result<Self> {
        let Selection { half, federation, .. } = selection;
        let is_asked =
            |asked: &[String], file: &File| asked.is_empty() || asked.contains(&file.name);
        let mut halves = Vec::new();
        for name in ["held-out", "tuning"] {
            if half.as_ref().is_none_or(|half| half == name) {
                halves.push((name, files(name)?));
            }
        }
        let names = halves.iter().flat_map(|(_, files)| files).map(|file| &*file.name);
        check_names("federations", federation, &Vec::from_iter(names))?;
        halves.iter_mut().for_each(|(_, files)| files.retain(|file| is_asked(federation, file)));
        halves.retain(|(_, files)| !files.is_empty());

        let mut terms = files("terms")?;
        check_names("terms", &selection.terms, &Vec::from_iter(terms.iter().map(|t| &*t.name)))?;
        terms.retain(|file| is_asked(&selection.terms, file));
        Ok(Self { halves, terms, selection, scratch: tempfile::tempdir()? })
    }

    /// Ranks the schedulers that were asked for, or else the `usual` ones. If there are none of those
    /// either, `compare` chooses.
    pub(crate) fn rank(
        &self,
        federation: &File,
        terms: &File,
        usual: &[String],
    ) -> Result<Results> {
        let Selection { scheduler, subject, seeds, flags, .. } = self.selection;
        let mut schedulers = if scheduler.is_empty() { usual } else { scheduler }.to_vec();
        let scenario = self.write_scenario(federation, terms)?;
        let mut words = vec![
            "compare".to_owned(),
            scenario.display().to_string(),
            format!("--out={}", scenario.with_extension("").display()),
            format!("--seeds={seeds}"),
            "--format=json".to_owned(),
        ];
        if !schedulers.is_empty() {
            for needed in ["local".to_owned(), subject.clone()] {
                if !schedulers.contains(&needed) {
                    schedulers.push(needed);
                }
            }
            words.push(format!("--scheduler={}", schedulers.join(",")));
        }
        let words = Vec::from_iter(words.iter().chain(flags).map(String::as_str));
        gridweave(&words)?.printed()
    }

    /// A federation looks for its logs in a folder `traces` beside it.
    fn write_scenario(&self, federation: &File, terms: &File) -> Result<PathBuf> {
        let folder = self.selection.out.as_deref().unwrap_or(self.scratch.path());
        fs::create_dir_all(folder)?;
        if federation.text.contains("\"traces/") {
            let link = folder.join("traces");
            if link.is_symlink() {
                fs::remove_file(&link)?;
            }
            std::os::unix::fs::symlink(traces()?, link)?;
        }
        let scenario = folder.join(format!("{}-{}.toml", federation.name, terms.name));
        fs::write(&scenario, format!("{}\n{}", federation.text, terms.text))?;
        Ok(scenario)
    }
}

#[derive(Deserialize)]
pub(crate) struct Results {
    pub(crate) references: Vec<Reference>,
    pub(crate) ranking: Vec<Row>,
}

impl Results {
    pub(crate) fn of(&self, scheduler: &str) -> Result<&Row> {
        let found = self.ranking.iter().find(|row| row.policies.scheduler == scheduler);
        Ok(found.ok_or_else(|| format!("`{scheduler}` is not in a ranking"))?)
    }

    /// The mean wait of `omniscient` or, where there are no terms for it to keep, of `pooled`.
    pub(crate) fn yardstick_s(&self) -> Result<f64> {
        let find = |name| self.references.iter().find(|reference| reference.name == name);
        let found = find("omniscient").or(find("pooled")).ok_or("a comparison has no yardstick")?;
        Ok(found.wait_s.mean)
    }
}

#[derive(Deserialize)]
pub(crate) struct Reference {
    pub(crate) name: String,
    pub(crate) wait_s: Estimate,
    pub(crate) p99_wait_s: Estimate,
}

/// The keys of a ranking's row that the tables show.
#[derive(Deserialize)]
pub(crate) struct Row {
    pub(crate) name: String,
    pub(crate) policies: Policies,
    pub(crate) demoted: bool,
    pub(crate) wait_s: Estimate,
    pub(crate) p99_wait_s: Estimate,
    pub(crate) messages_per_job: Estimate,
    pub(crate) undone: Estimate,
    sites: Vec<Site>,
}

#[derive(Deserialize)]
pub(crate) struct Policies {
    pub(crate) scheduler: String,
}

#[derive(Deserialize)]
pub(crate) struct Estimate {
    pub(crate) mean: f64,
    pub(crate) ci95: Option<f64>,
}

#[derive(Deserialize)]
struct Site {
    wait_s: Option<f64>,
    wait_alone_s: Option<f64>,
}

impl Row {
    /// How many sites wait longer than alone, by more than 5% and 30 s.
    pub(crate) fn sites_harmed(&self) -> usize {
        let is_worse = |site: &&Site| {
            let (shared, alone) = (site.wait_s.unwrap_or(0.0), site.wait_alone_s.unwrap_or(0.0));
            shared > f64::max(1.05 * alone, alone + 30.0)
        };
        self.sites.iter().filter(is_worse).count()
    }
}
