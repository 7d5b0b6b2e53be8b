//! The files of a comparison's shards, and joining them.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::design::Design;
use super::finished::{GridRuns, Provenance};
use crate::Error;
use crate::output::OutputFile;
use crate::runs::run::Attempt;
use crate::runs::shard::Shard;
use crate::runs::{FORMAT, cache};

/// What a shard leaves behind: all that `merge` needs, so it reads no scenario and no log.
#[derive(Serialize, Deserialize)]
struct ShardFile {
    format: u32,
    shard: Shard,
    /// A digest of the program that ran it.
    program: String,
    provenance: Provenance,
    design: Design,
    /// By their numbers in the design.
    runs: BTreeMap<usize, Attempt>,
}

impl ShardFile {
    fn read(path: &Path) -> Result<Self, Error> {
        #[derive(Deserialize)]
        struct Version {
            format: u32,
        }
        let refuse = |cause: String| Error::input(format!("{}: {cause}", path.display()));
        let damaged = |error| refuse(format!("it is damaged or is no shard ({error})"));
        let bytes = fs::read(path).map_err(|error| refuse(error.to_string()))?;
        let Version { format } = serde_json::from_slice(&bytes).map_err(damaged)?;
        if format != FORMAT {
            return Err(refuse(format!("this Gridweave reads format {FORMAT}, not {format}")));
        }
        let file: Self = serde_json::from_slice(&bytes).map_err(damaged)?;
        let design = &file.design;
        let is_intact = design.is_consistent()
            && file.runs.keys().copied().eq(design.runs_of(file.shard))
            && file.runs.iter().all(|(&number, run)| design.admits(number, run));
        if !is_intact {
            return Err(refuse(format!("it does not hold the runs of shard {}", file.shard)));
        }
        Ok(file)
    }

    /// What keeps the two from being parts of one comparison.
    fn mismatch(&self, other: &Self) -> Option<&'static str> {
        let (ours, theirs) = (&self.design, &other.design);
        let differences = [
            (self.program != other.program, "builds of the program"),
            (self.shard.count != other.shard.count, "numbers of shards"),
            (ours.fingerprint != theirs.fingerprint, "jobs, sites or faults"),
            (ours.seeds != theirs.seeds, "seeds"),
            (ours.variants != theirs.variants, "sweeps of the scenario"),
            (ours.periods != theirs.periods, "periods"),
            (ours.loads != theirs.loads, "load factors"),
            (ours.entries != theirs.entries, "policies or parameters"),
            (ours.policies_digest != theirs.policies_digest, "versions or files of policies"),
            (ours != theirs, "measures to rank by, or baselines"),
        ];
        differences.into_iter().find_map(|(differs, what)| differs.then_some(what))
    }
}

/// Writes what one shard ran.
pub(crate) fn write(file: &OutputFile, shard: Shard, part: GridRuns) -> Result<(), Error> {
    let (GridRuns { provenance, design, runs }, program) = (part, cache::program_digest()?.into());
    let contents = ShardFile { format: FORMAT, shard, program, provenance, design, runs };
    file.write_with(|writer| Ok(serde_json::to_writer(writer, &contents)?))
}

/// The files of shards in a folder, in order of name.
fn files_in(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let unreadable = |error| Error::input(format!("cannot read {}: {error}", folder.display()));
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).map_err(unreadable)? {
        let entry = entry.map_err(unreadable)?;
        let name = entry.file_name().to_string_lossy().into_owned();
        let numbers = name.strip_prefix("shard-").and_then(|rest| rest.strip_suffix(".json"));
        if numbers.is_some_and(|numbers| numbers.replace("-of-", "/").parse::<Shard>().is_ok()) {
            files.push(entry.path());
        }
    }
    files.sort();
    Ok(files)
}

/// Joins the shards in these folders or files. Each must be there exactly once.
pub(crate) fn merge(places: &[PathBuf]) -> Result<GridRuns, Error> {
    let mut paths = Vec::new();
    for place in places {
        let found = if place.is_file() { vec![place.clone()] } else { files_in(place)? };
        if found.is_empty() {
            return Err(Error::input(format!(
                "{} holds no finished shard: `compare --shard I/N --out DIR` writes one when it ends",
                place.display()
            )));
        }
        paths.extend(found);
    }
    let (first, rest) = paths.split_first().ok_or_else(|| Error::input("no shard is given"))?;
    let mut whole = ShardFile::read(first)?;
    let mut seen = BTreeMap::from([(whole.shard.index, first)]);
    for path in rest {
        let part = ShardFile::read(path)?;
        let both = |other: &Path| format!("{} and {}", other.display(), path.display());
        if let Some(what) = whole.mismatch(&part) {
            let both = both(first);
            return Err(Error::input(format!("{both} do not match: they have different {what}")));
        }
        if let Some(other) = seen.insert(part.shard.index, path) {
            let (shard, both) = (part.shard, both(other));
            return Err(Error::input(format!("shard {shard} is given twice: {both}")));
        }
        whole.runs.extend(part.runs);
    }
    check_none_is_missing(whole.shard.count, &seen)?;
    Ok(GridRuns { provenance: whole.provenance, design: whole.design, runs: whole.runs })
}

fn check_none_is_missing(count: usize, seen: &BTreeMap<usize, &PathBuf>) -> Result<(), Error> {
    const LISTED: usize = 20;
    let absent = (0..count).filter(|index| !seen.contains_key(index));
    let listed: Vec<_> = absent.take(LISTED).map(|index| format!("{index}/{count}")).collect();
    let listed = listed.join(", ");
    match count - seen.len() {
        0 => Ok(()),
        1 => Err(Error::input(format!("shard {listed} is missing"))),
        2..=LISTED => Err(Error::input(format!("shards {listed} are missing"))),
        all => Err(Error::input(format!("shards {listed} and {} more are missing", all - LISTED))),
    }
}

#[cfg(test)]
mod tests {
    use gridweave_core::{Filter, Plugin, Role, catalog, roles};

    use super::*;
    use crate::runs::evaluate::Evaluator;
    use crate::runs::grid::Grid;
    use crate::runs::grid::request::{DEFAULT_TIMEOUT, GridOptions};
    use crate::runs::pool::Pool;
    use crate::scenario::ScenarioRequest;

    struct Open;

    impl Filter for Open {}

    #[test]
    fn shards_of_two_versions_of_a_script_are_not_merged() {
        let (folder, pool) = (tempfile::tempdir().unwrap(), Pool::new(None));
        let run = |shard: &str, version: &str| {
            let script = Plugin::new("open", "Lets all pass.").mark("x-version", version);
            let script = script.build(roles::filter, |_, setup| Ok(setup.each_site(|_| Open)));
            let catalog = catalog().unwrap().with(&script.unwrap()).unwrap();
            let mut request =
                ScenarioRequest { scenario: Some("arbiter-down".into()), ..Default::default() };
            request.policies.by_role.insert(Role::Filter, vec!["open".into()]);
            let scenario = request.load(&catalog, &Default::default()).unwrap();
            let mut options = GridOptions { seeds: 1.try_into().ok(), ..GridOptions::default() };
            options.policies.by_role.insert(Role::Mutex, vec!["central".into()]);
            let (grid, shard) =
                (Grid::new(&scenario, &options, String::new()), shard.parse().unwrap());
            let evaluator = Evaluator { pool: &pool, cache: None, timeout: DEFAULT_TIMEOUT };
            let part = grid.unwrap().run_shard(shard, &evaluator).unwrap();
            let file = OutputFile::new(folder.path().join(shard.file_name()), &[]).unwrap();
            write(&file, shard, part).unwrap();
            merge(&[folder.path().into()]).map(drop).map_err(|error| error.to_string())
        };
        assert!(run("0/2", "1").unwrap_err().contains("missing"));
        assert!(run("1/2", "2").unwrap_err().contains("versions or files of policies"));
        assert_eq!(run("1/2", "1"), Ok(()));
    }
}
