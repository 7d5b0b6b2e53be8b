//! Values that would quietly change a study.

use super::*;

/// A job a minute at each of two sites in turn, and then `last`.
fn log(last: &str) -> String {
    let row = |n: u64| format!("{},3600,1,3600,s{}\n", 1_700_000_000 + 60 * n, n % 2);
    format!("submit,runtime,cores,estimate,site\n{}{last}", (0..40).map(row).collect::<String>())
}

fn sizes(folder: &Folder, logs: &str) -> Vec<String> {
    let scenario = folder.run(&format!("init {logs}")).success();
    let sizes = scenario.lines().filter(|line| line.starts_with("cores"));
    sizes.map(|line| line.split_whitespace().nth(2).unwrap().into()).collect()
}

#[test]
fn one_wild_row_is_pointed_out_and_resizes_no_site() {
    for (row, words) in [
        ("0,3600,1,3600,s0", "decades from the rest"),
        ("4000000000,3600,1,3600,s0", "decades from the rest"),
        ("1700000060,360000,1,3600,s0", "a hundred times its limit"),
        ("1700000060,1700000000,1,,s0", "over ten years"),
    ] {
        let warning = &read(log(row)).warnings()[0];
        assert!(warning.starts_with("log:42: ") && warning.contains(words), "{warning}");
        let folder = Folder::with(&[("clean.csv", &log("")), ("wild.csv", &log(row))]);
        // 20 core-hours at 70% load in 39 minutes.
        assert_eq!(
            [sizes(&folder, "clean.csv"), sizes(&folder, "wild.csv")],
            [["44", "44"]; 2],
            "{row}"
        );
    }
}

#[test]
fn two_periods_that_are_decades_apart_are_both_kept() {
    let log = read(log(&"900000000,1,1,1,s0\n".repeat(20)));
    assert_eq!(log.jobs().len(), 60);
    assert!(log.warnings()[0].starts_with("log:42: the submit time is decades"));
}

#[test]
fn a_start_in_1970_gives_neither_a_runtime_nor_a_wait() {
    let log = read(
        "JobID|Submit|Start|End|Elapsed|NCPUS\n\
         1|2024-01-01T00:00:00|1970-01-01T01:00:00|2024-01-01T01:00:00|00:10:00|1\n\
         2|2024-01-01T00:00:00|1970-01-01T01:00:00|2024-01-01T01:00:00|19723-00:00:00|1\n",
    );
    assert_eq!((core_seconds(&log), mean_wait(&log)), (600.0, None));
    assert_eq!(skipped(&log), [("stray_time", 1, 3)]);
    assert!(log.warnings()[1].starts_with("log:2: a job starts in 1970"));
}

#[test]
fn a_job_in_two_logs_counts_once() {
    let (january, february) = (case_text("jan.txt"), case_text("feb.txt"));
    let truncated = case_text("misread/truncate-split.txt");
    let (march, april) = truncated.split_at(truncated.rfind("JobID").unwrap());
    let folder =
        Folder::with(&[("jan", &january), ("feb", &february), ("mar", march), ("apr", april)]);
    for (logs, expected) in [
        ("--trace jan --trace feb", &[100.0; 3][..]),
        ("--trace feb --trace jan --cores 4", &[100.0; 3]),
        ("--trace jan --trace jan --cores 4", &[100.0; 4]),
        ("--trace apr --trace mar", &[36_000.0, 600.0]),
    ] {
        folder.run(&format!("run {logs} --jobs-out out.csv")).success();
        let runtimes: Vec<_> =
            jobs(&read(folder.text("out.csv"))).iter().map(|job| job.runtime).collect();
        assert_eq!(runtimes, expected, "{logs}");
    }
}

#[test]
fn partitions_share_the_machine_of_the_header() {
    let row = |id: u32, submit: u32, partition: u32| {
        format!("{id} {submit} 0 100 4 -1 -1 4 100 -1 1 1 1 1 1 {partition} -1 -1\n")
    };
    // Each partition has the whole machine at some time.
    let rows = (0..8).map(|id| row(id + 1, id / 4 * 1000, id / 4 + 1));
    let folder =
        Folder::with(&[("a.swf", &format!("; MaxProcs: 16\n{}", rows.collect::<String>()))]);
    assert_eq!(sizes(&folder, "a.swf"), ["8", "8"]);
    let merged = folder.run("run --trace a.swf --cores 16").stderr;
    assert!(merged.contains("`--cores` merges the 2 sites of a.swf into one"), "{merged}");
}
