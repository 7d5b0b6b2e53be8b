//! `gridweave init`.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::context::{Context, Note};
use super::request::{Command, Outcome};
use crate::Error;
use crate::input::Document;
use crate::logs::{self, Log, ReadOptions};
use crate::output::{self, OutputFile, count, duration, printable};
use crate::render::report::{Format, ShortReport, no_table};
use crate::scenario::{ChosenSize, ScenarioRequest, choose_sizes, seen_from};

const TOP: &str = r#"# A Gridweave scenario. Check each site's cores, then run:
#
#   gridweave compare THIS_FILE
#
# To use a setting that is commented out, remove its `#`.

format = 1
seed = 1
# queue = "easy"      # how sites serve their queues: "fcfs", "easy" or "conservative"
# load_factor = 1.2   # jobs arrive this many times as fast
# warm_up = "2d"      # jobs submitted this soon after the first run, but are not measured
"#;

const CLOCK: &str = r#"# clock = "own"       # start the logs together, whatever their dates
"#;

const SITE_SETTINGS: &str = r#"# speed = 1.0         # a job's runtime here is its runtime divided by this
# price = 1.0         # of a core-hour
# queue = "fcfs"      # if it differs from the other sites
"#;

const BOTTOM: &str = r#"
# [network]
# latency = "20ms"

# The policies of `gridweave run`. `gridweave list` shows all, with their parameters.
# [scheduler]
# type = "least-wait"

# [discovery]
# type = "directory"

# [mutex]
# type = "central"
"#;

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
            return Err(no_table());
        }
        if self.logs.iter().filter(|&log| log == Path::new("-")).count() > 1 {
            return Err(Error::input("standard input (`-`) can be read only once"));
        }
        let file = self.out.as_ref().map(|path| OutputFile::new(path, &self.logs)).transpose()?;
        if let Some(path) = self.out.as_ref().filter(|path| path.is_file() && !self.force) {
            let path = path.display();
            return Err(Error::input(format!(
                "{path} exists: choose another name, or pass `--force`"
            )));
        }
        let text = if self.cluster.is_empty() {
            with_sizes(&self, cx)?
        } else {
            with_clusters(&self, cx)?
        };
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

/// A scenario of the sites that the logs name, with cores that suit their jobs.
fn with_sizes(args: &Request, cx: &Context) -> Result<String, Error> {
    let logs = args.logs.iter().map(|path| logs::read(path, &args.read));
    let mut logs = logs.collect::<Result<Vec<_>, _>>()?;
    logs::count_once(&mut logs, &vec![None; args.logs.len()]);
    cx.warn(logs.iter().flat_map(Log::warnings));
    let mut text = top(args);
    for (path, log) in args.logs.iter().zip(&logs) {
        text += &workload(&seen_from(args.out.as_deref(), path), log, None, &args.read)?;
    }
    let sizes = choose_sizes(&logs)?;
    for (index, ChosenSize { name, cores, basis, .. }) in sizes.iter().enumerate() {
        text += &format!("\n[[site]]\nname = {}\n", string(name));
        text += &remarked(format!("cores = {cores}"), &format!("from {basis}"));
        if index == 0 {
            text += SITE_SETTINGS;
        }
    }
    Ok(text + &bottom(&sizes[0].name, sizes.len()))
}

/// A scenario of one site for each log, with its cluster written out.
fn with_clusters(args: &Request, cx: &Context) -> Result<String, Error> {
    let (trace, cluster, read) = (args.logs.clone(), args.cluster.clone(), args.read.clone());
    let scenario =
        cx.load(&ScenarioRequest { trace, cluster, read, ..ScenarioRequest::default() })?;
    if let Some(path) = &args.out {
        OutputFile::new(path, scenario.inputs())?;
    }
    let (mut text, sites) = (top(args), scenario.sites());
    for ((path, log), site) in args.logs.iter().zip(scenario.logs()).zip(sites) {
        text +=
            &workload(&seen_from(args.out.as_deref(), path), log, Some(&site.name), &args.read)?;
    }
    for site in sites {
        text += &format!("\n{}", scenario.site_text(site)?);
    }
    Ok(text + &bottom(&sites[0].name, sites.len()))
}

fn top(args: &Request) -> String {
    format!("{TOP}{}", if args.logs.len() > 1 { CLOCK } else { "" })
}

fn bottom(first_site: &str, sites: usize) -> String {
    let name = string(first_site);
    let fault = format!("\n# [[fault]]\n# at = \"1d\"\n# duration = \"2h\"\n# crash = {name}\n");
    format!("{BOTTOM}{}", if sites > 1 { &fault } else { "" })
}

fn workload(
    path: &Path,
    log: &Log,
    site: Option<&str>,
    options: &ReadOptions,
) -> Result<String, Error> {
    let path = path.to_str().ok_or_else(|| {
        Error::input(format!("{}: a scenario holds only paths in UTF-8: rename it", log.name()))
    })?;
    let span = duration((log.last_submit() - log.first_submit()).as_secs_f64());
    let start = log.date(log.first_submit());
    let start = start.map_or(String::new(), |date| format!(" from {}", date.strftime("%F")));
    let mut text = format!(
        "\n# {}, {} jobs over {span}{start}. The path is relative to this file.\n\
         [[workload]]\ntrace = {}\n",
        log.kind(),
        count(log.jobs().len() as u64),
        string(path)
    );
    if let Some(site) = site {
        text += &format!("name = {0}\nsite = {0}\n", string(site));
    }
    let given = serde_json::to_value(options).map_err(Error::failure)?;
    for (key, value) in given.as_object().into_iter().flatten() {
        text += &format!("{key} = {}\n", inline(value));
    }
    let mut offer = |key: &str, value: Value, remark: &str| {
        if given.get(key).is_none() {
            text += &remarked(format!("# {key} = {}", inline(&value)), remark);
        }
    };
    offer("from", "0d".into(), "keep the jobs from this date, or this long after the start");
    offer("until", "30d".into(), "and before this");
    if site.is_none() && log.licenses().next().is_some() {
        offer("locks", log.licenses().collect(), "keep only those that have a single seat");
    }
    Ok(text)
}

fn remarked(setting: String, remark: &str) -> String {
    format!("{:21} # {}\n", setting, printable(remark))
}

/// A value in TOML, on one line. JSON spells strings, lists and flags as TOML does.
fn inline(value: &Value) -> String {
    match value {
        Value::Array(items) => {
            format!("[{}]", items.iter().map(inline).collect::<Vec<_>>().join(", "))
        }
        _ => output::printable_json(value.to_string()),
    }
}

fn string(text: &str) -> String {
    inline(&text.into())
}
