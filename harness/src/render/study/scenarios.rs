//! A scenario file for each option, which `run` replays, and the files to deploy.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::whole::StudyReport;
use crate::Error;
use crate::output::{self, OutputFile, printable};
use crate::scenario::spec::PromiseTable;
use crate::study::decision::Study;

const FOLDER: &str = "options";

/// The most letters of an option's name that its file's name keeps.
const LONGEST: usize = 60;

impl Study {
    /// The path of each option's file within the study's folder.
    pub(super) fn scenario_paths(&self) -> Vec<String> {
        let mut taken = BTreeSet::new();
        let path = |name: &str| {
            let words = name.split(|letter: char| !letter.is_ascii_alphanumeric());
            let mut stem =
                Vec::from_iter(words.filter(|word| !word.is_empty())).join("-").to_lowercase();
            stem.truncate(LONGEST);
            let stem = if stem.is_empty() { "option".into() } else { stem };
            let mut stems =
                [stem.clone()].into_iter().chain((2..).map(|number| format!("{stem}-{number}")));
            format!(
                "{FOLDER}/{}.toml",
                stems.find(|stem| taken.insert(stem.clone())).unwrap_or_default()
            )
        };
        self.options.iter().map(|own| &*own.option.name).map(path).collect()
    }
}

impl StudyReport {
    pub(crate) fn write_options(&self, out: &Path, inputs: &[PathBuf]) -> Result<(), Error> {
        output::create_folder(&out.join(FOLDER))?;
        let paths = Vec::from_iter(self.study.scenario_paths().iter().map(|path| out.join(path)));
        let files = paths
            .iter()
            .map(|path| OutputFile::new(path, inputs))
            .collect::<Result<Vec<_>, _>>()?;
        let mut texts = Vec::new();
        for (place, (own, file)) in self.study.options.iter().zip(&files).enumerate() {
            let mut spec = own.option.scenario.spec_with_parameters()?;
            spec.option.clear();
            spec.promise = (place > 0).then(|| PromiseTable {
                today: paths[0].clone(),
                change: own.shown.change(),
                interval: own.interval(),
                model_ratio: self
                    .study
                    .model
                    .validation
                    .as_ref()
                    .and_then(|found| found.all.sums.ratio()),
            });
            let text = format!(
                "# {}.\n{}",
                printable(&own.option.action),
                spec.to_toml(Some(file.path()))?
            );
            if place == 0 {
                // The others name this file, by a path that is found only once it is there.
                file.write(text)?;
            } else {
                texts.push((file, text));
            }
        }
        OutputFile::write_together(&texts)?;
        self.deployment.write(out, inputs)
    }
}
