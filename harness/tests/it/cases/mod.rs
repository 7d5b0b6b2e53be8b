//! Small inputs with their right answers. Each folder is one kind of fault, and one test.
//!
//! A folder's `expected.json` has these keys, and its command runs in a copy of the folder:
//!
//! | Key | Is |
//! |---|---|
//! | `why` | The rule at stake, and where it comes from |
//! | `args` | The command line |
//! | `jobs` | For `run`: by job id, values of the columns of `--jobs-out` |
//! | `json` | By dotted path, values in what `--format json` prints |
//! | `warns` | Words that standard error must hold, in any letter case |
//! | `refused` | The command must exit 2, with these words |
//! | `or_refused` | An exit of 2 with these words is right too |
//!
//! A value is a number, a text or `{"from": low, "to": high}`.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use serde::Deserialize;
use serde_json::Value;

use crate::support::{bounded_command, finish};

/// Makes a module with a test for each of these folders of the group's. A `_` stands for a `-`.
macro_rules! cases {
    ($group:ident: $($name:ident)*) => {
        mod $group {
            $(#[test]
            fn $name() {
                super::check(stringify!($group), stringify!($name));
            })*

            #[test]
            fn every_folder_is_a_test() {
                assert_eq!(Vec::from_iter(super::folders(stringify!($group)).keys()), [$(stringify!($name)),*]);
            }
        }
    };
}

cases! { clusters:
    array_in_backfill
    billing_weights
    cluster_file_that_unpacks
    cpus_before_procs
    cpus_reset
    cr_cpu_whole_cores
    csv_duration_has_wait
    csv_gpu_names
    csv_queue_is_wait
    endless_outage
    exclusive_node
    exclusive_user
    extended_time_limit
    fair_share_whole_nodes
    fairshare_parent
    gpu_job_with_zero_cores
    gpu_type_case
    gpu_type_limit
    gpu_type_starts_with_digit
    gpus_per_task
    includes_that_multiply
    license_case
    limit_column_names
    long_names_in_a_hostlist
    max_time_rounded_up
    memory_of_first_node
    memory_rounded
    memory_zero_n
    mixed_gpu_types
    named_nodes
    no_time_limit
    node_limit_shared_nodes
    nodes_in_no_partition
    nodes_not_shown
    overrun_of_partition_limit
    parquet
    pbs_gpu_spelling
    pbs_released_nodes
    pbs_suspended
    preempt_delays
    preempt_queue_order
    qos_over_partition
    quoted_list
    requeue_starts_over
    running_minutes_limit
    sacct_id_like_2e_00
    shared_taken_as_exclusive
    smt_rounded_up
    spread_past_max_nodes
    timed_out_job_rejected
    two_gpu_types_on_node
    typed_gpus_add_up
    uneven_gpus
    weight_infinite
}

cases! { terms:
    earliest_start_array
    earliest_start_own_partition
    federation_array_stays
    guest_account_access
    guest_closed_partition
    guest_loses_its_memory
    guest_named_partition
    pinned_default_partition
    reclaim_behind_held_jobs
    term_names_nobody
    waiting_guest_fills_cap
}

cases! { verdicts:
    recommends_a_trifle
    trusted_without_its_jobs
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Expected {
    why: String,
    args: Vec<String>,
    jobs: Option<BTreeMap<String, BTreeMap<String, Value>>>,
    json: Option<BTreeMap<String, Value>>,
    warns: Option<String>,
    refused: Option<String>,
    or_refused: Option<String>,
}

/// The folders of a group, by the names of their tests.
fn folders(group: &str) -> BTreeMap<String, std::path::PathBuf> {
    let group = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/it/cases").join(group);
    let named = |entry: fs::DirEntry| {
        (entry.file_name().to_string_lossy().replace(['-', '+'], "_").to_lowercase(), entry.path())
    };
    fs::read_dir(group).unwrap().map(Result::unwrap).map(named).collect()
}

fn check(group: &str, name: &str) {
    let scratch = tempfile::tempdir().unwrap();
    let (folder, jobs_out) = (scratch.path().join("case"), scratch.path().join("jobs-out.csv"));
    copy(&folders(group)[name], &folder);
    let right: Expected =
        serde_json::from_slice(&fs::read(folder.join("expected.json")).unwrap()).unwrap();
    let mut command = bounded_command();
    command.current_dir(&folder).args(&right.args);
    if right.jobs.is_some() {
        command.arg("--jobs-out").arg(&jobs_out);
    }
    if right.json.is_some() {
        command.args(["--format", "json"]);
    }
    let done = finish(&mut command);
    let (why, said) = (&right.why, Vec::from_iter(done.stderr.split_whitespace()).join(" "));
    let says = |words: &String| said.to_lowercase().contains(&words.to_lowercase());
    if done.code == Some(2) && right.refused.iter().chain(&right.or_refused).any(says) {
        return;
    }
    assert!(done.code == Some(0) && right.refused.is_none(), "exit {:?}: {said}\n{why}", done.code);
    assert!(right.warns.iter().all(says), "no warning about {:?}: {said}\n{why}", right.warns);
    for (path, value) in right.json.iter().flatten() {
        let printed: Value = serde_json::from_str(&done.stdout).unwrap();
        let got = printed.pointer(&format!("/{}", path.replace('.', "/"))).unwrap_or(&Value::Null);
        assert!(agrees(got, value), "{path} is {got}, not {value}\n{why}");
    }
    for (job, columns) in right.jobs.iter().flatten() {
        let rows = csv::Reader::from_path(&jobs_out)
            .unwrap()
            .into_deserialize::<BTreeMap<String, String>>();
        let row =
            rows.map(Result::unwrap).filter(|row| row["job_id"] == *job).last().unwrap_or_default();
        for (column, value) in columns {
            let got = row.get(column).cloned().into();
            assert!(agrees(&got, value), "job {job}: {column} is {got}, not {value}\n{why}");
        }
    }
}

fn agrees(got: &Value, right: &Value) -> bool {
    let number = got.as_f64().or_else(|| got.as_str()?.parse().ok());
    match (right, number) {
        (Value::Number(right), Some(number)) => right
            .as_f64()
            .is_some_and(|right| (number - right).abs() <= 1e-6 * right.abs().max(1.0)),
        (Value::Object(range), Some(number)) => {
            let bound = |key| range.get(key).and_then(Value::as_f64).unwrap_or(number);
            (bound("from")..=bound("to")).contains(&number)
        }
        _ => got == right,
    }
}

fn copy(from: &Path, to: &Path) {
    fs::create_dir(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        match entry.path().is_dir() {
            true => copy(&entry.path(), &to.join(entry.file_name())),
            false => drop(fs::copy(entry.path(), to.join(entry.file_name())).unwrap()),
        }
    }
}
