//! `gridweave init`.

use std::path::PathBuf;

use serde_json::json;

use super::context::{Context, Note};
use super::request::{Command, Outcome};
use crate::Error;
use crate::input::Document;
use crate::logs::{Log, ReadOptions};
use crate::render::outputs::Outputs;
use crate::render::report::{Format, ShortReport, no_table};
use crate::scenario::ScenarioRequest;

/// Write a commented scenario for some logs
#[derive(Debug, clap::Args)]
pub(crate) struct Request {
    /// The logs to replay as one federation
    #[arg(value_name = "LOG", required = true)]
    logs: Vec<PathBuf>,
    /// Make each log one site, from the Slurm files in this folder; give one for each log
    #[arg(long, value_name = "DIR")]
    cluster: Vec<PathBuf>,
    /// Write to this new file, and not to standard output
    #[arg(short, long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Replace the file if it exists
    #[arg(long, requires = "out")]
    force: bool,
    #[command(flatten)]
    read: ReadOptions,
    /// The file is in the format that was asked for, too.
    #[arg(from_global)]
    format: Format,
}

impl Command for Request {
    const NAME: &str = "init";
    type Report = ShortReport;

    fn execute(self, cx: &Context) -> Result<Outcome<ShortReport>, Error> {
        if self.format == Format::Csv {
            return Err(no_table("csv"));
        }
        // A bad path is refused before the logs are read, and again when all the inputs are known.
        let file =
            |inputs| self.out.as_ref().map(|path| Outputs::new(inputs).file(path)).transpose();
        file(&self.logs)?;
        if let Some(path) = self.out.as_ref().filter(|path| path.is_file() && !self.force) {
            let path = path.display();
            return Err(Error::input(format!(
                "{path} exists: choose another name, or pass `--force`"
            )));
        }
        let (trace, cluster) = (self.logs.clone(), self.cluster.clone());
        let request = ScenarioRequest { trace, cluster, read: self.read, ..Default::default() };
        let loaded = request.load(&cx.catalog, &cx.tables)?;
        match self.cluster.is_empty() {
            // The text itself tells of the sizes that were chosen.
            true => cx.warn(loaded.logs().iter().flat_map(Log::warnings)),
            false => cx.tell_of(&loaded),
        }
        let file = file(loaded.inputs())?;
        let text = loaded.starter(self.out.as_deref())?;
        if self.logs.iter().any(|log| !log.is_file() && !log.is_dir()) {
            cx.warn(["a log came through a pipe: save it, and put its path in `trace`"]);
        }
        let document = Document::parse("the scenario", &text)?.value().clone();
        let scenario = ShortReport { text, document, table: None };
        let Some(file) = file else { return Ok(Outcome::new(scenario)) };
        file.write(self.format.render(&scenario)?)?;
        let path = file.path().to_string_lossy();
        let note = format!("wrote {path}: check its sites, then run `gridweave compare {path}`");
        let report = ShortReport::record(String::new(), &[("file", json!(path))]);
        Ok(Outcome::new(report).noting([Note::Remark(note)]))
    }
}
