//! The cores and the attempts in `--jobs-out`.

use std::collections::{BTreeMap, BTreeSet};

use crate::support::Folder;

type Row = BTreeMap<String, String>;

fn rows(scenario: &str, flags: &str) -> Vec<Row> {
    let folder = Folder::with(&[("s.toml", scenario)]);
    folder.gridweave(&format!("{flags} s.toml --jobs-out jobs.csv")).success();
    let text = folder.read("jobs.csv");
    csv::Reader::from_reader(text.as_bytes()).deserialize().map(Result::unwrap).collect()
}

fn columns(rows: &[Row], names: &str) -> Vec<String> {
    let line = |row: &Row| Vec::from_iter(names.split(' ').map(|name| &*row[name])).join("|");
    rows.iter().map(line).collect()
}

const BARS: &str = "job_id attempt ending starting_time finish_time allocated_resources";

#[test]
fn a_job_has_the_cores_of_its_own_nodes() {
    // The first site has the numbers 0 and 1, and so n1 has 2-5, n2 has 6-9 and n3 has 10-13.
    let scenario = "site = [{name = 'pool', cores = 2}, {name = 'a', nodes = [{count = 2, cores = 4}, {cores = 4, gpus = 1}]}]
        job = [
            {site = 'a', runtime = 90, cores = 1, gpus = 1},
            {site = 'a', submit = 1, runtime = 90, cores = 8, nodes = 2},
            {site = 'a', submit = 2, runtime = 10, cores = 2},
            {site = 'a', submit = 100, runtime = 10, cores = 6, nodes = 3},
        ]";
    let expected = ["n3|10", "n1 n2|2-9", "n3|11-12", "n1 n2 n3|2-3 6-7 10-11"];
    assert_eq!(columns(&rows(scenario, "run"), "node_list allocated_resources"), expected);
}

/// An urgent job needs the whole machine from 10 s to 30 s, while a job of 100 s runs.
fn preempting(mode: &str) -> String {
    format!(
        "job = [{{runtime = 100, cores = 2, qos = 'low'}}, {{submit = 10, runtime = 20, cores = 2, qos = 'high'}}]
        [[site]]
        name = 'a'
        nodes = [{{cores = 2}}]
        preemption = 'qos'
        qos = [{{name = 'low', preempt_mode = '{mode}'}}, {{name = 'high', priority = 1, preempts = ['low']}}]"
    )
}

#[test]
fn a_preempted_job_has_a_row_for_each_attempt_and_its_totals_in_the_last() {
    let scenario = preempting("requeue");
    let every = rows(&scenario, "run --every-attempt");
    let expected =
        ["1|1|evicted|0.0|10.0|0-1", "2|1|completed|10.0|30.0|0-1", "1|2|completed|30.0|130.0|0-1"];
    assert_eq!(columns(&every, BARS), expected);
    assert_eq!(columns(&every, "evictions success"), ["|0", "0|1", "1|1"]);
    assert_eq!(columns(&rows(&scenario, "run"), "job_id starting_time"), ["2|10.0", "1|30.0"]);
    let compared = rows(&scenario, "compare --queue easy,fcfs --every-attempt");
    assert_eq!(columns(&compared[..3], BARS), expected);
}

#[test]
fn a_suspended_job_leaves_its_cores_to_the_other() {
    let scenario = preempting("suspend");
    let expected = [
        "1|1|suspended|0.0|10.0|0-1",
        "2|1|completed|10.0|30.0|0-1",
        "1|1|completed|30.0|120.0|0-1",
    ];
    assert_eq!(columns(&rows(&scenario, "run --every-attempt"), BARS), expected);
    assert_eq!(
        columns(&rows(&scenario, "run"), "starting_time finish_time"),
        ["0.0|120.0", "10.0|30.0"]
    );
}

fn numbers(ranges: &str) -> Vec<usize> {
    let range = |text: &str| {
        let (first, last) = text.split_once('-').unwrap_or((text, text));
        first.parse().unwrap()..=last.parse().unwrap()
    };
    ranges.split_whitespace().flat_map(range).collect()
}

#[test]
fn no_two_bars_overlap_and_together_they_are_all_the_work_that_was_done() {
    // Every node has four cores, so a core's number tells its node.
    let scenario = "site = [
            {name = 'a', nodes = [{names = 'n[0-2]', cores = 4}], sharing.reclaim_after = 60},
            {name = 'b', nodes = [{names = 'n[3-5]', cores = 4}], sharing.reclaim_after = 60},
        ]
        workload = [{generator = 'poisson', jobs = 300, load = 0.9, cores = [1, 2, 3, 6]}]
        fault = [{crash = 'a', at = '9h', duration = '1h'}, {dishonest = 'b', failure_rate = 0.3}]";
    for scheduler in ["least-wait", "pilots"] {
        let rows = rows(scenario, &format!("run --scheduler {scheduler} --every-attempt"));
        let (mut free_from, mut core_s, mut cost) = ([0.0; 24], 0.0, 0.0);
        for row in rows.iter().filter(|row| row["ending"] != "rejected") {
            let [start, end]: [f64; 2] =
                ["starting_time", "finish_time"].map(|name| row[name].parse().unwrap());
            let cores = numbers(&row["allocated_resources"]);
            let nodes = BTreeSet::from_iter(cores.iter().map(|core| format!("n{}", core / 4)));
            assert_eq!(Vec::from_iter(nodes).join(" "), row["node_list"], "{row:?}");
            for &core in &cores {
                assert!(
                    std::mem::replace(&mut free_from[core], end) <= start,
                    "{scheduler}: {row:?}"
                );
            }
            core_s += cores.len() as f64 * (end - start);
            cost += row["cost"].parse().unwrap_or(0.0);
        }
        // A core-hour costs 1.
        assert!((core_s / 3600.0 - cost).abs() < 1e-6, "{scheduler}: {core_s} {cost}");
        let endings = BTreeSet::from_iter(rows.iter().map(|row| &*row["ending"]));
        assert!(
            endings.is_superset(&["completed", "evicted", "failed", "killed"].into()),
            "{endings:?}"
        );
    }
}
