//! Every reader, queue, policy and command through each interface, on a small and a large input.

use std::fs;
use std::path::Path;
use std::process::Command;

use gridweave_core::{Role, catalog};
use gridweave_harness::scenario::Scenario;

use crate::formats::{FORMATS, Logged};
use crate::markdown::{header, row};
use crate::measure::{Result, best_of, gridweave, process};

/// The jobs of the small and of the large input.
const SIZES: [u32; 2] = [2000, 40_000];

/// Each reads the file that follows it.
const COMMANDS: [&str; 8] = [
    "inspect",
    "init",
    "run --causes --trace",
    "run --jobs-out OUT.csv --trace",
    "validate --out OUT --trace",
    "calibrate --out OUT.toml --trace",
    "compare --out OUT --trace",
    "study --out OUT --trace",
];

/// Four busy clusters with nodes, which lend up to a quarter.
fn clusters(keys: &str, jobs: u32) -> String {
    format!(
        "seed = 34\n{keys}\nsharing = {{ lend_at_most = 0.25 }}\n\
         site = [{{ name = 's', count = 4, nodes = [{{ count = 16, cores = 16, memory = '64G' }}] }}]\n\
         [[workload]]\ngenerator = 'realistic'\njobs = {jobs}\nload = 0.8\nlock_share = 0\n\
         memory = [{{ per_core = '2G' }}, {{ per_core = '5G' }}]\n"
    )
}

pub(crate) fn run() -> Result {
    let folder = tempfile::tempdir()?;
    let path = |name: &str| folder.path().join(name).display().to_string();
    let titles = ["Small", "Large", "Times the first", "As a library", "From Python"];
    let mut keys = Vec::from_iter(
        ["easy", "fcfs", "conservative", "slurm"].map(|own| format!("queue = '{own}'")),
    );
    let is_timed =
        |role| ![Role::Discovery, Role::Mutex, Role::Filter, Role::BackfillOrder].contains(&role);
    let policies = catalog()?.iter().filter(|info| info.package != "xtask" && is_timed(info.role));
    keys.extend(policies.map(|info| format!("{} = '{}'", info.role, info.name)));
    header(&[&["A run with"], &titles[..]].concat(), &[0]);
    let mut first = None;
    for keys in keys {
        time_scenario(&format!("`{keys}`"), &mut first, folder.path(), |jobs| {
            Ok(clusters(&keys, jobs))
        })?;
    }

    let mut logs = Vec::new();
    for jobs in SIZES {
        fs::write(path("logged.toml"), clusters("", jobs))?;
        let log = path(&format!("{jobs}.csv"));
        gridweave(&["run", &path("logged.toml"), "--jobs-out", &log])?;
        logs.push(
            csv::Reader::from_path(log)?.deserialize().collect::<csv::Result<Vec<Logged>>>()?,
        );
    }
    header(&[&["A run of a log in"], &titles[..]].concat(), &[0]);
    let mut first = None;
    for (name, write) in FORMATS {
        time_scenario(name, &mut first, folder.path(), |jobs| {
            fs::write(path("log"), write(&logs[usize::from(jobs == SIZES[1])]))?;
            Ok("workload = [{ trace = 'log', site = 'a' }]\nsite = [{ name = 'a', cores = 1024 }]"
                .into())
        })?;
    }

    header(&["The command", "Small", "Large"], &[0]);
    for command in COMMANDS {
        let mut cells = vec![format!("`{}`", command.replace(" --trace", ""))];
        for jobs in SIZES {
            let (out, log) = (tempfile::tempdir()?, path(&format!("{jobs}.csv")));
            let out = out.path().join("out").display().to_string();
            let words = command.split(' ').map(|word| word.replace("OUT", &out)).chain([log]);
            let words = Vec::from_iter(words);
            cells
                .push(seconds(gridweave(&Vec::from_iter(words.iter().map(String::as_str)))?.cpu_s));
        }
        row(&cells);
    }
    Ok(())
}

/// Prints a row. `first` keeps the time of its table's first row.
fn time_scenario(
    name: &str,
    first: &mut Option<f64>,
    folder: &Path,
    text: impl Fn(u32) -> Result<String>,
) -> Result {
    let file = folder.join("scenario.toml").display().to_string();
    let time = |jobs| -> Result<f64> {
        fs::write(&file, text(jobs)?)?;
        Ok(gridweave(&["run", &file])?.cpu_s.min(gridweave(&["run", &file])?.cpu_s))
    };
    let (small, large) = (time(SIZES[0])?, time(SIZES[1])?);
    let library = best_of(1, || {
        let scenario = Scenario::open(&file)?;
        Ok(scenario.run(&scenario.own_policies()?)?)
    })?;
    let script = "import sys, time, gridweave; t = time.process_time(); gridweave.run(sys.argv[1]); print(time.process_time() - t)";
    let python = std::env::var_os("GRIDWEAVE_PYTHON").map(|python| {
        process(Command::new(python).args(["-c", script, &file]))?.printed().map(seconds)
    });
    let times = format!("{:.1}", large / *first.get_or_insert(large));
    row(&[
        name.into(),
        seconds(small),
        seconds(large),
        times,
        seconds(library),
        python.transpose()?.unwrap_or_default(),
    ]);
    Ok(())
}

fn seconds(cpu_s: f64) -> String {
    format!("{cpu_s:.3} s")
}
