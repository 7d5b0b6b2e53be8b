//! Damaged files are read or refused, and never cause a panic.
//!
//! Each run damages sound files in ways that a seed chooses. `GRIDWEAVE_FUZZ=100` makes the runs a
//! hundred times as long.

use std::fs;
use std::io::Cursor;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use gridweave_core::SiteId;
use gridweave_harness::logs::{self, ReadOptions};
use gridweave_harness::scenario::Scenario;
use rand::rngs::Xoshiro256PlusPlus as Random;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

/// What parsers look out for, and what they may not expect.
const WORDS: &str = "| , ; : = - + _ . * % / \\ # \" ' [ ] ( ) & ? \n \t \r \0 é \u{a0} \u{feff} 0 1 -1 00 0.5 \
    1e9 2E+07 NaN 65536 4294967295 4294967296 9999999999 18446744073709551615 99999999999999999999 \
    1970-01-01T00:00:00 9999-12-31T23:59:59 365-00:00:00 4294967295:59:59 Unknown UNLIMITED DEFAULT ALL \
    parent K G P n c [0-3] gpu: gres/gpu: Include %c";

fn runs(count: u64) -> impl Iterator<Item = (u64, Random)> {
    let times = std::env::var("GRIDWEAVE_FUZZ").map_or(1, |times| times.parse().unwrap());
    (0..count * times).map(|seed| (seed, Random::seed_from_u64(seed)))
}

/// `text` with a few of its words replaced, dropped or repeated, or with words of `other` put in.
fn damaged(text: &str, other: &str, random: &mut Random) -> String {
    let words_of = |text| {
        Vec::from_iter(str::split_inclusive(text, |c: char| !c.is_alphanumeric()).flat_map(
            |piece: &str| {
                let (word, mark) =
                    piece.split_at(piece.trim_end_matches(|c: char| !c.is_alphanumeric()).len());
                [word.to_owned(), mark.to_owned()]
            },
        ))
    };
    let (mut words, others, odd) =
        (words_of(text), words_of(other), Vec::from_iter(WORDS.split(' ')));
    for _ in 0..random.random_range(1..8) {
        words.push(String::new());
        let at = random.random_range(0..words.len());
        let figure = (at..words.len()).find(|&at| words[at].parse::<u64>().is_ok()).unwrap_or(at);
        let stretch = at..(at + random.random_range(1..40)).min(words.len());
        match random.random_range(0..8) {
            0 => drop(words.drain(stretch)),
            1 => drop(words.splice(at..at, words[stretch].to_vec())),
            2 => words[at] = others.choose(random).cloned().unwrap_or_default(),
            3 => words[at].push_str(odd.choose(random).unwrap()),
            4 => words[at] = odd.choose(random).unwrap().to_string(),
            _ => words[figure] = odd[random.random_range(26..45)].into(),
        }
    }
    words.concat()
}

/// The files below `tests/it` that `is_wanted`, in order.
fn samples(is_wanted: fn(&Path) -> bool) -> Vec<PathBuf> {
    let (mut open, mut found) =
        (vec![Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/it")], Vec::new());
    while let Some(path) = open.pop() {
        open.extend(fs::read_dir(&path).into_iter().flatten().map(|entry| entry.unwrap().path()));
        found.extend(is_wanted(&path).then_some(path));
    }
    found.sort();
    found
}

/// Fails with the seed and the input if `read` panics, or takes bad input for a fault of its own.
#[track_caller]
fn survives<T>(
    seed: u64,
    input: &str,
    read: impl FnOnce() -> Result<T, gridweave_harness::Error>,
) -> bool {
    match catch_unwind(AssertUnwindSafe(read)) {
        Ok(Ok(_)) => true,
        Ok(Err(error)) if error.exit_code() == 2 => false,
        Ok(Err(error)) => panic!("seed {seed}: {error}\n{input}"),
        Err(_) => panic!("seed {seed}: a panic\n{input}"),
    }
}

fn fuzz_logs(is_wanted: fn(&Path) -> bool, count: u64) {
    let head = |path| Vec::from_iter(fs::read_to_string(path).unwrap().lines().take(12)).join("\n");
    let texts = Vec::from_iter(samples(is_wanted).into_iter().map(head));
    let read = runs(count).filter(|(seed, random)| {
        let random = &mut random.clone();
        let text = damaged(texts.choose(random).unwrap(), texts.choose(random).unwrap(), random);
        survives(*seed, &text, || {
            let log = logs::read_from("log", Cursor::new(text.clone()), &ReadOptions::default())?;
            log.jobs().for_each(|job| drop((job.spec(SiteId::new(0)), job.id().to_string())));
            Ok(log.warnings())
        })
    });
    assert!(read.count() as u64 > count / 10, "the damage leaves too few logs that can be read");
}

#[test]
fn damaged_output_of_sacct() {
    fuzz_logs(
        |path| path.is_file() && path.file_name().unwrap().to_string_lossy().starts_with("sacct"),
        600,
    );
}

#[test]
fn damaged_accounting_of_pbs() {
    fuzz_logs(|path| path.extension().is_some_and(|ending| ending == "log"), 600);
}

#[test]
fn damaged_job_files() {
    fuzz_logs(|path| path.ends_with("jobs.csv"), 200);
}

/// Reads the cluster in `folder`, which has a scenario that names it.
fn open(folder: &Path) -> Result<(), gridweave_harness::Error> {
    fs::write(folder.join("s.toml"), "[[site]]\nname = 'a'\ncluster = '.'\n[[job]]\nruntime = 1")
        .unwrap();
    Scenario::open(folder.join("s.toml"))?.world(1).map(drop)
}

#[test]
fn damaged_files_of_a_cluster() {
    let is_small = |file: &Path| {
        fs::read_to_string(file).is_ok_and(|text| text.len() < 4000 && !text.contains("Include"))
    };
    let mut folders =
        samples(|path| path.join("slurm.conf").exists() || path.join("nodes.txt").exists());
    folders.retain(|folder| {
        !folder.join("slurm.conf").exists() || is_small(&folder.join("slurm.conf"))
    });
    let files =
        |folder: &PathBuf| {
            let mut paths =
                Vec::from_iter(fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()));
            paths.retain(|path| !path.file_name().unwrap().to_string_lossy().starts_with("sacct"));
            paths.sort();
            Vec::from_iter(paths.iter().map(|path| {
                (path.file_name().unwrap().to_owned(), fs::read_to_string(path).unwrap())
            }))
        };
    let clusters = Vec::from_iter(folders.iter().map(files));
    let read = runs(600).filter(|(seed, random)| {
        let (random, folder) = (&mut random.clone(), tempfile::tempdir().unwrap());
        let (files, others) = (clusters.choose(random).unwrap(), clusters.choose(random).unwrap());
        let (victim, text) = files.choose(random).unwrap();
        let text = damaged(text, &others.choose(random).unwrap().1, random);
        for (name, sound) in files {
            fs::write(folder.path().join(name), if name == victim { &text } else { sound })
                .unwrap();
        }
        survives(*seed, &text, || open(folder.path()))
    });
    assert!(read.count() > 60, "the damage leaves too few clusters that can be read");
}

#[test]
fn damaged_lists_of_nodes() {
    let (folder, list) = (tempfile::tempdir().unwrap(), "r[1-2]n[08-11,15],gpu_a[1,3],login");
    let read = runs(600).filter(|(seed, random)| {
        let list = damaged(list, list, &mut random.clone());
        fs::write(
            folder.path().join("slurm.conf"),
            format!("NodeName={list}\nPartitionName=p Nodes={list}"),
        )
        .unwrap();
        survives(*seed, &list, || open(folder.path()))
    });
    assert!(read.count() > 10, "the damage leaves too few lists that can be read");
}
