//! `compare --jobs-out`: the jobs of every run, as a folder of files or as one file.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::design::{Design, spell};
use crate::Error;
use crate::output::{self, Cell, OutputFile, Table, row};

/// What tells a run from the others, in the index and in the one file.
const COLUMNS: [&str; 4] = ["combination", "seed", "load_factor", "swept"];

/// Where the jobs go.
pub(crate) struct JobsOut {
    folder: PathBuf,
    /// The one file, and the folder in which its parts wait.
    joined: Option<(OutputFile, TempDir)>,
    inputs: Vec<PathBuf>,
}

impl JobsOut {
    /// A name that ends in `.csv` is one file for all runs. Any other is a folder.
    pub(crate) fn new(path: &Path, inputs: &[PathBuf]) -> Result<Self, Error> {
        if !Self::is_one_file(path) {
            output::create_folder(path)?;
            return Ok(Self { folder: path.into(), joined: None, inputs: inputs.into() });
        }
        let file = OutputFile::new(path, inputs)?;
        let parts = TempDir::new().map_err(|error| {
            Error::failure(format!("cannot make a temporary folder for the jobs: {error}"))
        })?;
        Ok(Self { folder: parts.path().into(), joined: Some((file, parts)), inputs: Vec::new() })
    }

    pub(crate) fn is_one_file(path: &Path) -> bool {
        path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("csv"))
    }

    pub(super) fn keep(&self, design: &Design, number: usize, jobs: &[u8]) -> Result<(), Error> {
        OutputFile::new(self.folder.join(file_name(design, number)), &self.inputs)?.write(jobs)
    }

    /// Writes the one file from the runs that were `kept`, or else an index of all the design's runs,
    /// which is the same from every shard.
    pub(super) fn finish(&self, design: &Design, kept: &BTreeSet<usize>) -> Result<(), Error> {
        if let Some((file, _)) = &self.joined {
            return file.write_with(|output| self.join(design, kept, output));
        }
        let mut index = Table::new(["file"].into_iter().chain(COLUMNS));
        for number in 0..design.run_count() {
            let mut cells = row![file_name(design, number)];
            cells.extend(description(design, number).map(Cell::from));
            index.push(cells);
        }
        OutputFile::new(self.folder.join("index.csv"), &self.inputs)?.write(index.to_csv())
    }

    fn join(
        &self,
        design: &Design,
        kept: &BTreeSet<usize>,
        output: &mut dyn Write,
    ) -> io::Result<()> {
        let mut writer = csv::Writer::from_writer(output);
        for (count, &number) in kept.iter().enumerate() {
            let mut part = csv::Reader::from_path(self.folder.join(file_name(design, number)))?;
            if count == 0 {
                writer.write_record(part.headers()?.iter().chain(COLUMNS))?;
            }
            let own = description(design, number).map(|text| output::csv_text(&text).into_owned());
            for record in part.records() {
                writer.write_record(record?.iter().chain(own.iter().map(String::as_str)))?;
            }
        }
        writer.flush()
    }
}

fn description(design: &Design, number: usize) -> [String; COLUMNS.len()] {
    let place = design.place(number);
    [
        design.entries[place.entry].name(),
        design.seeds[place.seed].to_string(),
        design.loads[place.setting].to_string(),
        spell(&design.swept_keys(place.setting)),
    ]
}

/// The run's number makes it unique, and the rest is for people.
fn file_name(design: &Design, number: usize) -> String {
    let [name, seed, ..] = description(design, number);
    let words = name.split(|c: char| !c.is_ascii_alphanumeric() && c != '-');
    let name = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_");
    let digits = design.run_count().to_string().len();
    format!("{number:0digits$}_{name:.100}_seed-{seed}.csv")
}
