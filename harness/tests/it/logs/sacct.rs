//! Slurm's `sacct`. The `sacct-*.txt` files but `awkward` show one real Slurm 22.05 in seven ways.

use gridweave_core::SiteId;
use gridweave_harness::logs::Kind;

use super::*;

fn locks(log: &Log) -> Vec<(String, String)> {
    let held =
        log.jobs().map(|job| (job.id().to_string(), job.spec(SiteId::new(0)).locks.join(" ")));
    held.filter(|(_, locks)| !locks.is_empty()).collect()
}

#[test]
fn every_form_of_one_history_gives_the_same_jobs() {
    let without_ids = |log: &Log| -> Vec<_> {
        jobs(log).into_iter().map(|job| Job { id: String::new(), ..job }).collect()
    };
    let reference = without_ids(&read(case_text("sacct-parsable2.txt")));
    for form in ["parsable2", "parsable", "allocations", "fixed-width", "epoch-raw", "all-columns"]
    {
        let log = read(case_text(&format!("sacct-{form}.txt")));
        let figures = (log.kind(), log.jobs().len(), core_seconds(&log), mean_wait(&log));
        assert_eq!(figures, (Kind("sacct"), 44, 1307.0, Some(10.82)), "{form}");
        let reasons: Vec<_> =
            skipped(&log).into_iter().map(|(why, count, _)| (why, count)).collect();
        assert_eq!(reasons, [("pending", 1), ("running", 1), ("never_started", 1)], "{form}");
        assert_eq!(without_ids(&log), reference, "{form}");
    }
}

#[test]
fn the_default_columns_are_refused_with_the_command_to_run() {
    let message = refusal(case_text("sacct-default-columns.txt"), "");
    assert!(message.contains("lacks `Submit`"), "{message}");
    // The columns that the message asks for are enough, and bring no warning.
    let (_, columns) = message.split_once("--format ").unwrap();
    let row = "1|lab|main|ann|1700000000|1700000000|1700000060|01:00|02:00|4|cpu=4|COMPLETED";
    let log = read(format!("{}\n{row}", columns.replace(',', "|")));
    assert_eq!((jobs(&log), log.warnings()), (vec![job("1", 0.0, 60.0, 120.0, 4)], vec![]));
}

#[test]
fn awkward_rows_are_read_or_counted() {
    let log = read(case_text("sacct-awkward.txt"));
    let expected = [
        job("501", 0.0, 600.0, 3600.0, 4),
        job("502", 60.0, 90_000.0, 90_000.0, 1),
        job("503+0", 120.0, 60.0, 60.0, 2),
        job("503+1", 120.0, 60.0, 60.0, 8),
        job("506", 300.0, 30.0, 300.0, 2),
    ];
    assert_eq!((jobs(&log), core_seconds(&log)), (expected.into(), 93_060.0));
    assert_eq!(skipped(&log), [("pending", 1, 7), ("never_started", 1, 6)]);
}

#[test]
fn any_delimiter_is_found_from_the_header() {
    let text = case_text("sacct-parsable2.txt");
    for delimiter in [";", ",", "\t", "^|^", "@"] {
        assert_eq!(jobs(&read(text.replace('|', delimiter))), jobs(&read(&text)), "{delimiter}");
    }
}

#[test]
fn a_header_in_words_and_columns_pasted_from_a_page_read_as_usual() {
    let (parsable, fixed) = (case_text("sacct-parsable2.txt"), case_text("sacct-fixed-width.txt"));
    for text in [parsable.replace("JobID|JobName", "job id|JOB NAME"), fixed.replace(' ', "\u{a0}")]
    {
        assert_eq!(jobs(&read(text)), jobs(&read(&parsable)));
    }
}

#[test]
fn without_a_header_the_columns_are_named() {
    for (form, header_lines) in [("parsable2", 1), ("parsable", 1), ("fixed-width", 2)] {
        let text = case_text(&format!("sacct-{form}.txt"));
        let names = text.lines().next().unwrap().split(['|', ' ']).filter(|name| !name.is_empty());
        let columns = format!("columns = {:?}", names.collect::<Vec<_>>());
        let rows: String = text.split_inclusive('\n').skip(header_lines).collect();
        assert_eq!(jobs(&try_read(&rows, &columns).unwrap()), jobs(&read(&text)), "{form}");
        assert!(refusal(&rows, "").contains("--columns"), "{form}");
    }
}

#[test]
fn free_text_may_hold_the_delimiter_and_line_ends() {
    let log = read(
        "JobID|JobName|Submit|Elapsed|Comment|NCPUS|State\n\
         1|a|b|1700000000|00:01:00|x|y|4|COMPLETED\n\
         2|two\nlines|1700000005|00:02:00|and\n\nmore|8|FAILED\n\
         3|plain|1700000009|00:03:00||2|COMPLETED\n",
    );
    let expected = [
        job("1", 0.0, 60.0, 60.0, 4),
        job("2", 5.0, 120.0, 120.0, 8),
        job("3", 9.0, 180.0, 180.0, 2),
    ];
    assert_eq!((jobs(&log), skipped(&log)), (expected.into(), vec![]));
}

#[test]
fn a_name_cannot_pass_for_the_rest_of_its_row() {
    let header = "JobID|Submit|Elapsed|NCPUS|JobName|State|Timelimit\n";
    let rows = "1|1700000000|01:00|4|a||1\nb|FAILED|02:00\n2|1700000000|01:00|4|c|failed|5m\n";
    let log = read(format!("{header}{rows}"));
    let expected = [job("1", 0.0, 60.0, 120.0, 4), job("2", 0.0, 60.0, 300.0, 4)];
    assert_eq!((jobs(&log), skipped(&log)), (expected.into(), vec![]));
}

#[test]
fn a_line_that_may_be_the_rest_of_the_one_above_is_skipped() {
    let header = "Timelimit|JobName|JobID|Submit|Elapsed|NCPUS\n";
    let log =
        read(format!("{header}02:00|a\n|b|1|1700000000|01:00|4\n02:00|c|2|1700000000|01:00|4"));
    assert_eq!((ids(&log), skipped(&log)), (vec!["2".into()], vec![("malformed", 2, 2)]));
}

#[test]
fn a_row_that_reads_in_two_ways_is_skipped_and_never_shifted() {
    let log = read(
        "JobID|Submit|Elapsed|JobName|NCPUS|Comment|State\n\
         1|1700000000|00:01:00|run|16|4|note|COMPLETED\n\
         2|1700000000|00:01:00|run|4|note|COMPLETED\n",
    );
    assert_eq!((ids(&log), skipped(&log)), (vec!["2".into()], vec![("malformed", 1, 2)]));
}

#[test]
fn a_job_in_two_joined_exports_counts_once() {
    let text = case_text("sacct-allocations.txt");
    let log = read(text.clone() + &case_text("sacct-parsable.txt"));
    assert_eq!(jobs(&log), jobs(&read(&text)));
    assert!(skipped(&log).contains(&("duplicate", 44, 50)), "{:?}", skipped(&log));
}

#[test]
fn each_run_of_a_requeued_job_is_a_job() {
    let log = read(
        "JobID|Submit|Start|End|NCPUS|State\n\
         7|1700000000|1700000000|1700000100|2|REQUEUED\n\
         7|1700000100|1700000300|1700000900|2|COMPLETED\n",
    );
    assert_eq!(core_seconds(&log), 1400.0);
}

#[test]
fn a_time_zone_gets_a_change_of_the_clocks_right() {
    // In Prague, 03:00 followed 01:59 on this day.
    let text = "JobID|Submit|Start|End|NCPUS\n\
                1|2025-03-30T01:00:00|2025-03-30T01:30:00|2025-03-30T03:30:00|1\n";
    assert_eq!(core_seconds(&read(text)), 7200.0);
    assert_eq!(core_seconds(&try_read(text, "timezone = 'Europe/Prague'").unwrap()), 3600.0);
}

#[test]
fn only_the_licenses_that_are_named_become_locks() {
    let text = case_text("sacct-parsable2.txt");
    let held = |toml| locks(&try_read(&text, toml).unwrap());
    assert_eq!(held(""), []);
    assert_eq!(held("locks = 'display'"), [("37".into(), "display".into())]);
    let both = [("25", "tape"), ("29", "tape"), ("35", "tape"), ("37", "tape display")];
    assert_eq!(held("locks = 'tape,display'"), both.map(|(id, locks)| (id.into(), locks.into())));
    let warnings = try_read(&text, "locks = 'tpae'").unwrap().warnings().join("\n");
    assert!(
        warnings.contains("no job holds the license `tpae`: did you mean `tape`?"),
        "{warnings}"
    );
}

#[test]
fn json_reads_in_its_old_and_new_shapes() {
    let log = try_read(case_text("sacct.json"), "locks = 'tape'").unwrap();
    let expected = [job("12", 0.0, 60.0, 300.0, 4), job("13_2", 30.0, 120.0, 120.0, 2)];
    assert_eq!((log.kind(), jobs(&log)), (Kind("sacct"), expected.into()));
    assert_eq!((site_names(&log), mean_wait(&log)), (vec!["lab"], Some(5.0)));
    assert_eq!(locks(&log), [("13_2".into(), "tape".into())]);
    assert_eq!(skipped(&log), [("pending", 1, 22)]);
}

#[test]
fn pieces_of_truncated_exports_make_one_job_in_any_order() {
    let pieces = [
        "7|2025-01-30T00:00:00|2025-01-31T00:00:00|2025-01-31T23:59:59|4|RUNNING\n",
        "7|2025-01-30T00:00:00|2025-02-01T00:00:00|2025-02-02T12:00:00|4|COMPLETED\n",
        "7|2025-01-30T00:00:00|2025-02-02T00:00:00|2025-02-03T00:00:00|4|COMPLETED\n",
        "7|2025-01-30T00:00:00|2025-01-31T00:00:00|2025-01-30T12:00:00|4|COMPLETED\n",
    ];
    for order in [[3, 0, 1, 2], [2, 0, 3, 1], [1, 2, 0, 3]] {
        let rows = order.map(|piece| pieces[piece]).concat();
        let log = try_read(format!("JobID|Submit|Start|End|NCPUS|State\n{rows}"), "strict = true")
            .unwrap();
        assert_eq!(jobs(&log), [job("7", 0.0, 259_200.0, 259_200.0, 4)]);
        assert_eq!((mean_wait(&log), log.rows_read()), (Some(86_400.0), 4));
    }
}

#[test]
fn elapsed_settles_the_repeated_hour() {
    let text = "JobID|Submit|Start|End|Elapsed|NCPUS\n\
                1|2024-10-27T01:00:00|2024-10-27T02:30:00|2024-10-27T03:30:00|01:00:00|1\n";
    assert_eq!(mean_wait(&try_read(text, "timezone = 'Europe/Prague'").unwrap()), Some(9000.0));
}

#[test]
fn several_values_of_a_row_may_overflow_their_columns() {
    let rows = "1       1700000000 100-00:00:00 1234567  FAILED \n\
                2       1700000000   00:01:00     2  FAILED \n";
    let header = "JobID       Submit    Elapsed NCPUS   State \n\
                  ------- ---------- ---------- ----- ------- \n";
    let expected =
        [job("1", 0.0, 8_640_000.0, 8_640_000.0, 1_234_567), job("2", 0.0, 60.0, 60.0, 2)];
    assert_eq!(jobs(&read(format!("{header}{rows}"))), expected);
    assert_eq!(
        jobs(&try_read(rows, "columns = 'JobID,Submit,Elapsed,NCPUS,State'").unwrap()),
        expected
    );
}

#[test]
fn the_last_column_may_hold_a_script_but_hides_no_broken_row() {
    let log = read(
        "JobID|Submit|Elapsed|NCPUS|SubmitLine\n\
         1|1700000000|01:00|4|sbatch --wrap a\nb | c\n\nd|e|f|g|h\n3\ni|j|k|l|m|n|o\n\
         2|1700000000|01:\n\
         3|1700000000|01:00|4|sbatch --wrap a\nb",
    );
    assert_eq!(
        (ids(&log), skipped(&log)),
        (vec!["1".into(), "3".into()], vec![("malformed", 1, 8)])
    );
}

#[test]
fn every_relative_date_is_refused() {
    for date in ["5 Nov 2023", "18 Jun 13:14", "Ystday 20:13", "Sat 02:17", "12:26:38"] {
        let message = refusal(format!("JobID|Submit|Elapsed|NCPUS\n1|{date}|01:00|4"), "");
        assert!(message.contains("SLURM_TIME_FORMAT=standard"), "{message}");
    }
}

#[test]
fn a_damaged_export_is_never_taken_for_a_job_file() {
    let message = refusal("JobID|Submit|Elapsed|NCPUS\n1|45717.25|60|4\n1.batch|45717.25|60|4", "");
    assert!(message.contains("neither a date nor a Unix time"), "{message}");
}

#[test]
fn the_rest_of_a_row_does_not_pass_for_a_comment() {
    let log =
        read("JobID|Submit|Elapsed|NCPUS|JobName|Timelimit\n1|1700000000|01:00|4|a|\n# b|02:00");
    assert_eq!(skipped(&log), [("malformed", 1, 3)]);
}
