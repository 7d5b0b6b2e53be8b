//! Tables in Parquet. Each file was written by the program that it is named after, with its defaults.

use super::*;

fn bytes(name: &str) -> Vec<u8> {
    std::fs::read(case(&format!("parquet/{name}.parquet"))).unwrap()
}

#[test]
fn every_writer_gives_the_same_jobs() {
    let expected = [job("a,1", 0.0, 90.5, 3600.0, 8), job("b", 60.0, 1800.0, 1800.0, 2)];
    for name in ["pandas", "polars", "duckdb", "pyarrow-for-spark"] {
        let path = case(&format!("parquet/{name}.parquet"));
        for log in [
            logs::read(Path::new(&path), &options("")).unwrap(),
            read(bytes(name)),
            read(gzip(bytes(name))),
        ] {
            assert_eq!(jobs(&log), expected, "{name}");
            // From `date -ud '2024-01-31 20:05' +%s`.
            assert_eq!(log.epoch().unwrap().as_secs_f64(), 1_706_731_500.0, "{name}");
        }
    }
}

#[test]
fn only_a_time_without_a_zone_is_in_the_one_that_is_given() {
    let epoch =
        |name| try_read(bytes(name), "timezone = '+01:00'").unwrap().epoch().unwrap().as_secs_f64();
    assert_eq!([epoch("pandas"), epoch("polars")], [1_706_727_900.0, 1_706_731_500.0]);
}

#[test]
fn what_cannot_be_read_is_refused_with_the_cause() {
    let whole = bytes("pandas");
    for (bytes, cause) in [
        (&whole[..whole.len() - 9], "cut off or damaged"),
        (&bytes("brotli"), "save it with Snappy, Zstandard or gzip"),
        (&bytes("many-rows"), "rows are beyond the limit"),
    ] {
        let message = refusal(bytes, "");
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn any_damaged_byte_is_read_or_refused() {
    let whole = bytes("duckdb");
    for at in 0..whole.len() {
        let mut bytes = whole.clone();
        bytes[at] ^= 0x55;
        assert!(try_read(bytes, "").err().is_none_or(|error| error.exit_code() == 2), "{at}");
    }
}
