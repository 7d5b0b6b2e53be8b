//! How fast logs are read from memory: `cargo bench -p gridweave-harness --bench logs`.

use std::io::{Cursor, Read};
use std::path::Path;
use std::sync::Arc;

use divan::Bencher;
use divan::counter::{BytesCount, ItemsCount};
use gridweave_harness::logs::{self, ReadOptions};

const ROWS: u64 = 100_000;

fn main() {
    divan::main();
}

fn measure(bencher: Bencher, bytes: impl Into<Vec<u8>>) {
    let bytes: Arc<[u8]> = bytes.into().into();
    let read = || logs::read_from("log", Cursor::new(bytes.clone()), &ReadOptions::default());
    let rows = read().expect("the log is sound").rows_read();
    bencher.counter(BytesCount::new(bytes.len())).counter(ItemsCount::new(rows)).bench(read);
}

/// The largest of the real logs, which `GRIDWEAVE_TRACES` must lead to.
#[divan::bench(args = ["plain", "gzip"], sample_count = 20, ignore = cfg!(not(traces)))]
fn ricc(bencher: Bencher, form: &str) {
    let folder = std::env::var_os("GRIDWEAVE_TRACES").expect("GRIDWEAVE_TRACES is set");
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(folder);
    let packed = std::fs::read(folder.join("swf/RICC-2010-2.swf.gz")).expect("the log is there");
    let mut plain = Vec::new();
    flate2::read::GzDecoder::new(&packed[..]).read_to_end(&mut plain).expect("it is gzip");
    measure(bencher, if form == "gzip" { packed } else { plain });
}

#[divan::bench(sample_count = 20)]
fn sacct(bencher: Bencher) {
    let header =
        "JobID|Cluster|Partition|User|Submit|Start|End|Elapsed|Timelimit|NCPUS|ReqTRES|State\n";
    let row = |job: u64| {
        let date = |offset: u64| {
            let second = (1_700_000_000 + 20 * job + offset) as i64;
            jiff::Timestamp::from_second(second).expect("it is in range").strftime("%FT%T")
        };
        format!(
            "{job}|lab|main|user{}|{}|{}|{}|00:10:00|1-00:00:00|8|billing=8,cpu=8,mem=4G,node=1|COMPLETED\n",
            job % 300,
            date(0),
            date(60),
            date(660)
        )
    };
    measure(bencher, header.to_owned() + &(0..ROWS).map(row).collect::<String>());
}

#[divan::bench(sample_count = 20)]
fn csv(bencher: Bencher) {
    let row =
        |job: u64| format!("{job},{},600,8,86400,site{},user{}\n", 20 * job, job % 14, job % 300);
    let rows: String = (0..ROWS).map(row).collect();
    measure(bencher, format!("job_id,submit,runtime,cores,estimate,site,user\n{rows}"));
}
