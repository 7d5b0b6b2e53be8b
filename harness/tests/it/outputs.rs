//! No output replaces an input, another command's report, or another output.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use crate::support::{Folder, command, finish};

const JOBS: &str = "site,submit,runtime,cores,wait\n\
    a,0,100,1,0\na,10,100,1,90\na,20,100,1,180\nb,0,50,1,0\nb,500,50,1,0\n";
const STUDY: &str = "study --trace jobs.csv --scheduler local --no-calibrate --periods 1";
const COMPARE: &str = "compare --trace jobs.csv --scheduler local";
const VALIDATE: &str = "validate --trace jobs.csv";
const RUN: &str = "run --trace jobs.csv";

fn files_under(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let files = paths.flat_map(|path| match path.is_dir() {
        true => files_under(&path),
        false => BTreeMap::from([(path.clone(), fs::read(path).unwrap_or_default())]),
    });
    files.collect()
}

/// The command must be refused for that cause, and leave every file as it was.
#[track_caller]
fn refused(folder: &Folder, line: &str, cause: &str) {
    let before = files_under(folder.0.path());
    let message = folder.gridweave(line).refusal();
    assert!(message.contains(cause), "{line}: {message}");
    assert!(files_under(folder.0.path()) == before, "{line}");
}

/// What `scontrol` printed takes the place of its `slurm.conf`.
fn cluster() -> Folder {
    Folder::with(&[
        ("jobs.csv", JOBS),
        ("c/slurm.conf", "Include more/nodes.conf\n"),
        ("c/more/nodes.conf", "NodeName=n1 CPUs=4\n"),
        ("c/config.txt", include_str!("cluster/cases/priorities/config.txt")),
        ("c/nodes.txt", include_str!("cluster/cases/priorities/nodes.txt")),
        ("c/partitions.txt", include_str!("cluster/cases/priorities/partitions.txt")),
    ])
}

fn pbs_folder() -> Folder {
    Folder::with(&[("pbs/20240101", include_str!("logs/cases/pbs.log"))])
}

#[test]
fn no_command_writes_a_file_that_a_clusters_reader_looks_for() {
    let folder = cluster();
    let commands = [
        "calibrate --trace jobs.csv --cluster c --out",
        "init jobs.csv --cluster c --force --out",
        "run --trace jobs.csv --cluster c --jobs-out",
        "run --trace jobs.csv --cluster c --messages all --messages-out",
    ];
    for command in commands {
        for file in ["c/slurm.conf", "c/more/nodes.conf", "c/nodes.txt", "c/more/../qos.txt"] {
            refused(&folder, &format!("{command} {file}"), "it is the input");
        }
    }
}

#[test]
fn no_command_writes_over_a_day_of_a_pbs_folder() {
    for command in ["run --trace pbs --jobs-out", "init pbs --force --out"] {
        refused(&pbs_folder(), &format!("{command} pbs/20240101"), "it is the input");
    }
}

#[test]
fn other_files_may_be_written_beside_the_inputs_again_and_again() {
    let (cluster, pbs) = (cluster(), pbs_folder());
    for _ in 0..2 {
        cluster.gridweave(&format!("{RUN} --cluster c --jobs-out c/jobs.txt")).success();
        pbs.gridweave("run --trace pbs --jobs-out pbs/jobs.csv").success();
    }
}

#[test]
fn slurm_takes_no_folder_and_no_absent_file_of_a_cluster_for_a_stream() {
    for (folder, input) in [(cluster(), "jobs.csv --cluster c"), (pbs_folder(), "pbs")] {
        let line = format!("compare --trace {input} --scheduler local --out o --slurm");
        let here = folder.0.path();
        let finished = finish(command().current_dir(here).env("PATH", here).args(line.split(' ')));
        assert!(finished.stderr.contains("needs `sbatch`"), "{}", finished.stderr);
    }
}

#[test]
fn a_report_is_replaced_only_by_one_of_its_own_kind() {
    let folder = Folder::with(&[("jobs.csv", JOBS)]);
    folder.gridweave(&format!("{COMPARE} --out shards --shard 0/1")).success();
    let writers = [
        ("study", STUDY),
        ("compare", COMPARE),
        ("compare", "merge shards"),
        ("validate", VALIDATE),
    ];
    for (kind, first) in writers {
        folder.gridweave(&format!("{first} --out {kind}")).success();
        let cause = format!("a report of `{kind}`");
        for (other, second) in writers {
            match format!("{second} --out {kind}") {
                line if other == kind => _ = folder.gridweave(&line).success(),
                line => refused(&folder, &line, &cause),
            }
        }
        refused(&folder, &format!("{RUN} --jobs-out {kind}/report.html"), &cause);
    }
    let cause = "a report of `study`";
    refused(&folder, "calibrate --trace jobs.csv --out study/studied.toml", cause);
    refused(&folder, "init jobs.csv --force --out study/studied.toml", cause);
    refused(&folder, &format!("{COMPARE} --jobs-out study/results.csv"), cause);
    folder.gridweave(&format!("{RUN} --jobs-out study/jobs.csv")).success();
}

#[test]
fn a_users_own_files_are_no_report() {
    let folder = Folder::with(&[("jobs.csv", JOBS), ("results.json", "{}"), ("study.json", "{}")]);
    for _ in 0..2 {
        folder.gridweave(&format!("{RUN} --jobs-out results.csv")).success();
    }
}

#[test]
fn two_outputs_of_one_command_cannot_be_one_file() {
    let folder = Folder::with(&[("jobs.csv", JOBS), ("sub/other", "")]);
    let both = |jobs, messages| {
        format!("{RUN} --jobs-out {jobs} --messages all --messages-out {messages}")
    };
    refused(&folder, &both("x", "sub/../x"), "also writes x");
    refused(&folder, &format!("{COMPARE} --out o --jobs-out o/results.csv"), "also writes");
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("../x", folder.0.path().join("sub/link")).unwrap();
        refused(&folder, &both("sub/link", "x"), "also writes sub/link");
        // A stream takes both, one after the other.
        folder.gridweave(&both("/dev/null", "/dev/null")).success();
    }
}
