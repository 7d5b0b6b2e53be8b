//! Seeded property tests of every reader.

use std::fmt::Write;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::*;

const SAMPLES: [&str; 19] = [
    "pbs.log",
    "misread/swf-double.swf",
    "misread/truncate-split.txt",
    "misread/fixed-width-ten-days.txt",
    "misread/newline-last-column.txt",
    "misread/common-names.csv",
    "misread/row-names.csv",
    "misread/batsim-ret.json",
    "jobs.swf",
    "jobs.gwf",
    "jobs.csv",
    "dated.csv",
    "batsim.json",
    "sacct.json",
    "sacct-awkward.txt",
    "sacct-parsable.txt",
    "sacct-fixed-width.txt",
    "sacct-epoch-raw.txt",
    "sacct-all-columns.txt",
];

const OPTIONS: [&str; 6] = [
    "",
    "",
    "strict = true",
    "locks = 'tape'\nsite_by = 'partition'\nfrom = '1s'\ntimezone = '-05:00'",
    "columns = 'JobID,JobName,Submit,Start,End,Elapsed,Timelimit,NCPUS,ReqMem,State'",
    "columns = 'job_id,submit,runtime,cores'\ndate_order = 'dmy'",
];

/// What means something to one reader or another, separated by `~`.
const TOKENS: &str = "\n~\r~|~,~;~\t~ ~\"~#~-~+~.~:~-1~0~é~\u{feff}~\0~{~}~[~]~null~1e308~nan~2K~\
    4294967295~18446744073709551615~99999999999999999999~9999-12-31T23:59:59~1-~Unknown~PT~12 PM~\
    31/12/69~; UnixStartTime: 9999999999\n~JobID Submit Elapsed NCPUS\n~----- ----\n";

/// `PROPTEST_CASES` and `PROPTEST_RNG_SEED` make a longer search.
fn config(cases: u32) -> ProptestConfig {
    let usual = ProptestConfig { failure_persistence: None, ..ProptestConfig::default() };
    match std::env::var_os("PROPTEST_CASES") {
        Some(_) => usual,
        None => ProptestConfig { cases, rng_seed: RngSeed::Fixed(8), ..usual },
    }
}

fn piece() -> impl Strategy<Value = Vec<u8>> {
    let token = select(TOKENS.split('~').collect::<Vec<_>>()).prop_map(Vec::from);
    prop_oneof![4 => token, 1 => prop::collection::vec(any::<u8>(), 0..4)]
}

/// A read ends in a refusal or in a log that adds up, and neither holds a control code.
fn check_outcome(bytes: &[u8], options: &str) -> Result<(), TestCaseError> {
    let messages = match try_read(bytes, options) {
        Ok(log) => {
            let by_site: u64 = log.sites().iter().map(|site| site.jobs()).sum();
            prop_assert_eq!(by_site, jobs(&log).len() as u64);
            let submits = log.first_submit()..=log.last_submit();
            prop_assert!(
                log.jobs().all(|job| job.cores().0 > 0 && submits.contains(&job.submit()))
            );
            log.warnings().concat()
        }
        Err(error) => {
            prop_assert_eq!(error.exit_code(), 2);
            error.to_string().replace('\n', "")
        }
    };
    prop_assert!(!messages.contains(char::is_control), "{messages:?}");
    Ok(())
}

/// Jobs in whole seconds and with estimates in whole minutes, of which the first comes at 0.
fn workload() -> impl Strategy<Value = Vec<Job>> {
    let figures = (0..10_000_000_u32, 0..1_000_000_u32, 1..100_000_u32, 1..1_000_000_u32);
    prop::collection::vec(figures, 1..12).prop_map(|all| {
        let make = |(index, (submit, runtime, minutes, cores)): (usize, (u32, u32, u32, u32))| {
            let submit = if index == 0 { 0.0 } else { submit.into() };
            job(&(index + 1).to_string(), submit, runtime.into(), (60 * minutes).into(), cores)
        };
        all.into_iter().enumerate().map(make).collect()
    })
}

const EPOCH: f64 = 1_700_000_000.0;

fn lines(header: &str, jobs: &[Job], row: impl Fn(&Job) -> String) -> String {
    jobs.iter().fold(header.to_owned(), |text, job| text + &row(job) + "\n")
}

fn as_archive(jobs: &[Job], zero: f64, fields: usize, blank: &str) -> String {
    lines("", jobs, |Job { id, submit, runtime, estimate, cores }| {
        let row = format!("{id} {} 0 {runtime} {cores} -1 -1 {cores} {estimate}", zero + submit);
        (row + &" -1".repeat(fields - 9)).replace(' ', blank)
    })
}

fn as_csv(jobs: &[Job]) -> String {
    lines("job_id,submit,runtime,cores,estimate\n", jobs, |job| {
        format!("{},{},{},{},{}", job.id, job.submit, job.runtime, job.cores, job.estimate)
    })
}

fn as_data_set(jobs: &[Job]) -> String {
    lines("job,submit_time,start_time,end_time,num_cpus,walltime_min\n", jobs, |job| {
        let submit = 1e3 * (EPOCH + job.submit);
        let end = submit + 1e3 * job.runtime;
        format!("{},{submit},{submit},{end},{},{}", job.id, job.cores, job.estimate / 60.0)
    })
}

fn as_pbs(jobs: &[Job], request: impl Fn(u32) -> String) -> String {
    lines("", jobs, |Job { id, submit, runtime, estimate, cores }| {
        let (start, request) = (EPOCH + submit, request(*cores));
        format!(
            "11/14/2023 22:13:20;E;{id}.head;ctime={start} start={start} Resource_List.{request} \
             Resource_List.walltime={}:00 end={}",
            estimate / 60.0,
            start + runtime
        )
    })
}

fn as_batsim(jobs: &[Job]) -> String {
    let profile = |job: &Job| (job.id.clone(), json!({"type": "delay", "delay": job.runtime}));
    let entry = |Job { id, submit, estimate, cores, .. }: &Job| json!({"id": id, "subtime": submit, "walltime": estimate, "res": cores, "profile": id});
    let profiles: serde_json::Map<_, _> = jobs.iter().map(profile).collect();
    json!({"jobs": jobs.iter().map(entry).collect::<Vec<_>>(), "profiles": profiles}).to_string()
}

fn as_sacct_json(jobs: &[Job]) -> String {
    let entry = |job: &Job| {
        let start = EPOCH + job.submit;
        json!({
            "job_id": job.id, "nodes": "n1", "state": {"current": ["COMPLETED"]},
            "time": {"submission": start, "start": start, "end": start + job.runtime,
                     "limit": {"set": true, "number": job.estimate / 60.0}},
            "tres": {"allocated": [{"type": "cpu", "count": job.cores}]},
        })
    };
    json!({"jobs": jobs.iter().map(entry).collect::<Vec<_>>()}).to_string()
}

const SACCT_COLUMNS: [&str; 8] =
    ["JobID", "JobName", "Submit", "Start", "Elapsed", "Timelimit", "NCPUS", "State"];

/// The header and a row for each job, with the columns in `order`.
fn sacct_rows(jobs: &[Job], name: &str, order: &[usize]) -> Vec<Vec<String>> {
    let clock = |seconds: f64| {
        let whole = seconds as u64;
        let days = if whole < 86_400 { String::new() } else { format!("{}-", whole / 86_400) };
        format!("{days}{:02}:{:02}:{:02}", whole / 3600 % 24, whole / 60 % 60, whole % 60)
    };
    let cells = |job: &Job| {
        let date = jiff::Timestamp::from_second((EPOCH + job.submit) as i64).unwrap();
        let date = date.strftime("%FT%T").to_string();
        let (id, cores) = (job.id.clone(), job.cores.to_string());
        let (elapsed, limit) = (clock(job.runtime), clock(job.estimate));
        [id, name.into(), date.clone(), date, elapsed, limit, cores, "COMPLETED".into()]
    };
    let rows = [SACCT_COLUMNS.map(String::from)].into_iter().chain(jobs.iter().map(cells));
    rows.map(|row| order.iter().map(|&column| row[column].clone()).collect()).collect()
}

fn delimited(rows: &[Vec<String>]) -> String {
    rows.iter().map(|row| row.join("|") + "\n").collect()
}

fn fixed_width(rows: &[Vec<String>]) -> String {
    let rule = vec!["-".repeat(19); rows[0].len()];
    let mut text = String::new();
    for row in [&rows[0], &rule].into_iter().chain(&rows[1..]) {
        row.iter().for_each(|cell| write!(text, "{cell:>19} ").unwrap());
        text.push('\n');
    }
    text
}

fn column_order() -> impl Strategy<Value = Vec<usize>> {
    Just((0..SACCT_COLUMNS.len()).collect::<Vec<_>>()).prop_shuffle()
}

proptest! {
    #![proptest_config(config(500))]

    #[test]
    fn no_change_to_a_log_causes_a_panic(
        sample in select(&SAMPLES[..]),
        edits in prop::collection::vec((any::<Index>(), 0..12_usize, piece()), 1..6),
        options in select(&OPTIONS[..]),
    ) {
        let text = case_text(sample);
        let lines = if sample.ends_with(".txt") { 8 } else { usize::MAX };
        let mut bytes = text.split_inclusive('\n').take(lines).collect::<String>().into_bytes();
        for (place, length, piece) in edits {
            let start = place.index(bytes.len());
            bytes.splice(start..bytes.len().min(start + length), piece);
        }
        check_outcome(&bytes, options)?;
    }

    #[test]
    fn no_bytes_cause_a_panic(
        sample in prop::option::of(select(&SAMPLES[..])),
        pieces in prop::collection::vec(piece(), 0..60),
        options in select(&OPTIONS[..]),
    ) {
        // The first line of a sample, or its first row, leads the noise to that sample's reader.
        let text = sample.map(case_text).unwrap_or_default();
        let start = text.split_inclusive('\n').find(|line| !line.starts_with([';', '#']));
        check_outcome(&[start.unwrap_or_default().as_bytes(), &pieces.concat()].concat(), options)?;
    }
}

proptest! {
    #![proptest_config(config(60))]

    #[test]
    fn what_is_written_in_any_format_reads_back(written in workload(), order in column_order()) {
        let sacct = sacct_rows(&written, "md run", &order);
        for text in [
            as_archive(&written, 0.0, 18, "  "),
            as_archive(&written, EPOCH, 29, "\t"),
            as_csv(&written),
            as_data_set(&written),
            as_pbs(&written, |cores| format!("nodes=1:ppn={cores}")),
            as_pbs(&written, |cores| format!("select={cores}:ncpus=1")),
            as_batsim(&written),
            as_sacct_json(&written),
            delimited(&sacct),
            fixed_width(&sacct),
        ] {
            prop_assert_eq!(try_read(&text, "").map(|log| jobs(&log)), Ok(written.clone()), "{}", text);
        }
    }

    #[test]
    fn no_job_name_shifts_a_row_silently(
        written in workload(),
        name in "[a1 |\n\":.#-]{0,8}",
        order in column_order(),
    ) {
        let text = delimited(&sacct_rows(&written, &name, &order));
        // A row may be skipped, but then it is counted.
        if let Ok(log) = try_read(&text, "") {
            // With a delimiter before a line end, the first line may be a sound row by itself.
            let is_warned_of = name.contains('|')
                && name.contains('\n')
                && skipped(&log).iter().any(|&(reason, ..)| reason == "malformed");
            let is_right = jobs(&log).iter().all(|job| written.contains(job));
            prop_assert!(is_right || is_warned_of, "{}", text);
            prop_assert!(log.rows_read() >= written.len() as u64, "{}", text);
        } else {
            prop_assert!(name.contains('\n'), "{}", text);
        }
    }
}
