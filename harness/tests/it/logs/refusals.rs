//! Bad files, bad rows and limits.

use super::*;

const HEADER: &str = "job_id,submit,runtime,cores\n";

#[test]
fn a_file_that_is_no_log_is_refused_with_what_to_do() {
    let packed = gzip(case_text("sacct-parsable2.txt"));
    let json = case_text("sacct.json");
    for (bytes, advice) in [
        (&b""[..], "the file is empty"),
        (b" \r\n\n", "the file is empty"),
        (&packed[..packed.len() / 2], "cut off: copy or download it again"),
        (&json.as_bytes()[..json.len() / 2], "cut off: copy or export it again"),
        (b"; MaxProcs: 4\n", "only comments"),
        (HEADER.as_bytes(), "it has no rows"),
        (b"job_id,submit,cores\n1,0,4\n", "log:1: no column `runtime`"),
        (b"JobID|Submit|Elapsed|State\n", "lacks `NCPUS`"),
        (b"{\"nodes\": []}", "this JSON has no `jobs`"),
        (b"PK\x03\x04...", "save it as CSV"),
        (b"Dear all,\nthe log is attached.\n", "log:1: `Dear all,` starts no known kind of log"),
    ] {
        let message = refusal(bytes, "");
        assert!(message.contains(advice), "{message}");
    }
}

#[test]
fn a_bad_row_is_skipped_with_a_warning_or_else_stops_a_strict_read() {
    let swf = case_text("jobs.swf");
    let swf = swf.lines().nth(7).unwrap();
    let sacct = "JobID|Submit|Elapsed|NCPUS|State\n1|1700000000|01:00|4|COMPLETED";
    for text in [
        format!("{HEADER}a,0,60,4\nb,0,long,4\n"),
        format!("{HEADER}a,0,60,4\nb,0,60,5,4\n"),
        format!("{HEADER}a,0,60,4\nb,0,-60,4\n"),
        format!("{HEADER}a,0,60,4\nb,0,60,2.5\n"),
        format!("{swf}\n\n2 30 0 12"),
        format!("{swf}\n\n{}", swf.replace("600", "6OO")),
        format!("{sacct}\n2|1700000000|01:"),
        format!("{sacct}\n2|yesterday|01:00|4|COMPLETED"),
    ] {
        let log = read(&text);
        assert_eq!((log.jobs().len(), skipped(&log)), (1, vec![("malformed", 1, 3)]), "{text}");
        assert!(log.warnings()[0].starts_with("log:3: skipped 1 row"), "{text}");
        assert!(refusal(&text, "strict = true").starts_with("log:3: malformed"), "{text}");
    }
}

#[test]
fn a_strict_read_accepts_jobs_that_have_not_ended() {
    let log = try_read(case_text("sacct-parsable2.txt"), "strict = true").unwrap();
    assert_eq!(log.jobs().len(), 44);
}

#[test]
fn what_could_mean_two_things_stops_the_read() {
    for (row, cause) in [
        ("a,01/02/2025,60,4", "--date-order"),
        ("a,0,01:30,4", "hours and minutes or minutes and seconds"),
        ("a,0,\"1,250\",4", "may be 1250 or 1.25"),
        ("a,2025-01-01,60,4\nb,30,60,4", "some times are dates"),
    ] {
        let message = refusal(format!("{HEADER}{row}\n"), "");
        assert!(message.contains(cause), "{message}");
    }
    let log = try_read(format!("{HEADER}a,01/02/1970,60,4"), "date_order = 'mdy'").unwrap();
    assert_eq!(log.epoch().unwrap().as_secs_f64(), 86_400.0);
}

#[test]
fn an_absurd_value_costs_only_its_row() {
    for value in ["1e300", "99999999999999999999999", "18446744073709551615", "40000000000", "inf"]
    {
        for row in ["b,X,60,4", "b,0,X,4", "b,0,60,X"] {
            let log = read(format!("{HEADER}a,0,60,4\n{}\n", row.replace('X', value)));
            assert_eq!(skipped(&log), [("malformed", 1, 3)], "{value} in {row}");
        }
    }
}

#[test]
fn endless_lines_and_nesting_are_refused() {
    let endless = std::io::Read::chain(HEADER.as_bytes(), std::io::repeat(b'7'));
    let error = logs::read_from("log", endless, &options("")).unwrap_err();
    assert_eq!(error.to_string(), "log:2: the line is longer than the limit of 4 MiB");
    let deep = format!("{{\"jobs\": [{{\"id\": {}", "[".repeat(10_000));
    assert!(refusal(deep, "").contains("recursion limit"));
    let circle =
        case_text("batsim.json").replace("[\"short\", \"short\"]", "[\"chain\", \"chain\"]");
    assert!(read(circle).warnings()[0].contains("holds itself"));
}

#[test]
fn an_endless_string_in_json_is_refused() {
    for start in ["{\"jobs\": [{\"name\": \"", "{\"errors\": \"", "{\"", "{\"profiles\": {\""] {
        let endless = std::io::Read::chain(start.as_bytes(), std::io::repeat(b'x'));
        let error = logs::read_from("log", endless, &options("")).unwrap_err();
        assert_eq!(
            error.to_string(),
            "log:1: a job or another value is longer than the limit of 4 MiB"
        );
    }
}

#[test]
fn a_small_file_that_unpacks_without_end_is_refused() {
    let remarks = gzip(format!("; {}\n", "x".repeat(1 << 20)));
    let packed = [gzip(case_text("jobs.swf")), remarks.repeat(1000)].concat();
    for bytes in [gzip(&packed), packed] {
        assert!(
            refusal(bytes, "").contains("unpacks to more than the limit of 250 times its size")
        );
    }
}
