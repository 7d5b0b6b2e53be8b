//! SWF, GWF, Batsim and CSV, and what all formats share.

use gridweave_core::{Cores, SiteId, Span, Time};
use gridweave_harness::logs::Kind;

use super::*;

#[test]
fn swf_follows_the_replay_rules() {
    let log = read(case_text("jobs.swf"));
    let expected = [
        // The width is the one requested, and else the one allocated.
        job("1", 0.0, 600.0, 3600.0, 8),
        // Without an estimate the runtime stands in. To have failed is no reason to be skipped.
        job("2", 30.0, 1200.0, 1200.0, 2),
        job("3", 10.0, 0.0, 60.0, 1),
        job("7", 7200.0, 90.5, 60.0, 16),
    ];
    assert_eq!((log.kind(), jobs(&log)), (Kind("SWF"), expected.into()));
    assert_eq!(
        skipped(&log),
        [("no_submit_time", 1, 11), ("no_runtime", 1, 12), ("no_width", 1, 13)]
    );
    assert_eq!(log.rows_read(), 7);
    assert_eq!(mean_wait(&log), Some(15.0));
    assert!(log.warnings().iter().any(|warning| warning.contains("no estimate for 1 of 4 jobs")));
}

#[test]
fn an_swf_header_gives_the_size_the_date_and_the_names_of_sites() {
    let log = read(case_text("jobs.swf"));
    assert_eq!(log.header_cores(), Some(Cores(32)));
    assert_eq!(log.epoch(), Some(Span::from_secs(1_700_000_000)));
    assert_eq!(site_names(&log), ["north", "south"]);
    assert!(log.sites()[1].is_called("2"));
}

#[test]
fn joined_swf_logs_keep_their_distance_in_time() {
    let first = case_text("jobs.swf");
    let log = read(first.clone() + &first.replace("1700000000", "1700086400"));
    assert_eq!(jobs(&log)[5].submit, 86_430.0);
}

#[test]
fn a_gwf_job_is_at_home_where_it_was_submitted() {
    let log = read(case_text("jobs.gwf"));
    let expected = [job("1", 0.0, 600.0, 900.0, 4), job("2", 60.0, 50.0, 50.0, 2)];
    assert_eq!((log.kind(), jobs(&log)), (Kind("GWF"), expected.into()));
    assert_eq!(site_names(&log), ["G1/site4", "G1/site6"]);
    assert_eq!((log.job(0).site(), log.job(0).user()), (0, Some("U1")));
    assert_eq!(log.epoch(), Some(Span::from_secs(1_136_070_024)));
    assert_eq!(skipped(&log), [("no_runtime", 1, 5)]);
}

#[test]
fn a_batsim_job_runs_as_long_as_its_delays() {
    let log = read(case_text("batsim.json"));
    let expected = [job("1", 0.0, 20.25, 100.0, 4), job("two", 1.5, 121.5, 121.5, 2)];
    assert_eq!((log.kind(), jobs(&log)), (Kind("Batsim"), expected.into()));
    assert_eq!(log.header_cores(), Some(Cores(8)));
    assert_eq!(skipped(&log), [("no_runtime", 1, 6)]);
    assert!(log.warnings()[0].contains("depends on a platform"));
}

#[test]
fn csv_has_sites_users_deadlines_and_locks() {
    let log = read(case_text("jobs.csv"));
    let expected = [
        job("a", 0.0, 3600.0, 7200.0, 4),
        job("b", 90.5, 1250.25, 1250.25, 16),
        job("c", 86_400.0, 0.0, 60.0, 1),
    ];
    assert_eq!((log.kind(), jobs(&log)), (Kind("CSV"), expected.into()));
    assert_eq!(site_names(&log), ["north", "south"]);
    let first = log.job(0).spec(SiteId::new(0));
    assert_eq!((first.user, first.deadline), (Some("zoë"), Some(Time::from_secs(9000))));
    assert_eq!(first.locks, ["tape", "display"]);
}

#[test]
fn csv_reads_the_same_however_it_is_spelled() {
    let clean = jobs(&read(case_text("dated.csv")));
    assert_eq!(clean[1], job("b", 13.0 * 86_400.0 + 90.0, 1250.0, 3600.0, 16));
    for text in [
        "Jobs of March\n\nJOB ID;Submit;Runtime (min);Cores;Estimate\n\
         a;01.03.2025 08:00;60,0;4;2h\n;;;;\nb;14.03.2025 08:01:30;20m 50s;16;1 hour\n",
        "cores\tjob_id\tsubmit\truntime\testimate\n\
         4\ta\t3/1/2025 8:00 AM\t3,600.0\tPT2H\n16\tb\t3/14/2025 8:01:30 AM\t1250\t3600\n",
        "id, submit, runtime, cpus, walltime,\n\
         \"a\", 1740816000, 1h, 4.0, 0-02:00:00,\n\"b\", 2025-03-14T09:01:30+01:00, 1250, 16, 60m,",
    ] {
        assert_eq!(jobs(&read(text)), clean, "{text}");
    }
}

#[test]
fn every_format_reads_the_same_however_it_is_saved() {
    let names = ["jobs.swf", "jobs.gwf", "jobs.csv", "pbs.log", "batsim.json", "sacct.json"];
    for name in names.into_iter().chain(["sacct-awkward.txt", "sacct-fixed-width.txt"]) {
        let text = case_text(name);
        let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let whole = |log: Log| {
            let specs = Vec::from_iter(log.jobs().map(|job| job.spec(SiteId::new(job.site()))));
            format!("{:?} {specs:?}", jobs(&log))
        };
        let clean = whole(read(&text));
        for (change, bytes) in [
            ("a mark and CRLF", windows.clone().into_bytes()),
            ("UTF-16", windows.encode_utf16().flat_map(u16::to_le_bytes).collect()),
            ("gzip", gzip(&text)),
            ("blank rows", text.replace('\n', "\n\n").into_bytes()),
            ("no last line end", text.trim_end().into()),
            ("a title", format!("Jobs of March 2025\n\n{text}").into_bytes()),
            ("a prompt", format!("[ann@login1 ~]$ cat {name}\n{text}").into_bytes()),
        ] {
            assert_eq!(try_read(bytes, "").map(whole).as_ref(), Ok(&clean), "{name} with {change}");
        }
        let latin: Vec<_> = text.chars().map(|character| character as u8).collect();
        assert_eq!(try_read(latin, "encoding = 'latin1'").map(whole), Ok(clean), "{name}");
    }
}

#[test]
fn a_file_without_a_header_takes_its_columns_from_the_options() {
    let log = try_read("4,a,60,0\n", "columns = 'cores,job_id,runtime,submit'").unwrap();
    assert_eq!(jobs(&log), [job("a", 0.0, 60.0, 60.0, 4)]);
}

#[test]
fn a_misspelt_column_is_pointed_out() {
    let warnings = read("submit,runtime,cores,estimat\n0,1,1,5\n").warnings();
    assert!(
        warnings[0].contains("`estimat` is not used: did you mean `estimate`?"),
        "{warnings:?}"
    );
}

#[test]
fn what_a_spreadsheet_adds_or_changes_is_pointed_out() {
    let header = "job_id,submit,runtime,cores,estimate,site,locks\n";
    for (rows, warning) in [
        ("a,0,1,1,1,,\nTotal,0,1,1,1,,", "log:3: skipped 1 row: a row of totals"),
        ("a,45717.25,1,1,1,,", "a spreadsheet's day numbers"),
        ("a,0,1,1,1,North,\nb,0,1,1,1,north.,", "`North` and `north.` count as two sites"),
        ("a,0,1,1,1,,\u{e9}\nb,0,1,1,1,,x\u{a0}e\u{301}", "count as two locks"),
    ] {
        let warnings = read(format!("{header}{rows}")).warnings();
        assert!(matches!(&warnings[..], [only] if only.contains(warning)), "{warnings:?}");
    }
}

#[test]
fn a_preempted_swf_job_counts_once_with_or_without_its_summary() {
    let double = case_text("misread/swf-double.swf");
    let summary = "1 0 10 300 8 -1 -1 8 600 -1 1 1 1 1 1 -1 -1 -1\n";
    let parts_only = double.replace("Double", "Yes").replace(summary, "");
    for text in [parts_only, double.replace("; Preemption: Double\n", "")] {
        assert_eq!(jobs(&read(&text)), jobs(&read(&double)), "{text}");
    }
}

#[test]
fn a_failure_ends_every_batsim_sequence_around_it() {
    let log = read(
        r#"{"jobs": [{"id": 1, "subtime": 0, "res": 1, "profile": "outer"}], "profiles": {
            "one": {"type": "delay", "delay": 1},
            "inner": {"type": "composed", "nb": 3, "ret": 2, "seq": ["one"]},
            "outer": {"type": "composed", "repeat": 5, "seq": ["one", "inner", "one"]}}}"#,
    );
    assert_eq!(core_seconds(&log), 4.0);
}
