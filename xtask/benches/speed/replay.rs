//! One machine's log: whole processes against the peer, and the engine alone.

use std::fs::File;
use std::process::Command;

use flate2::read::GzDecoder;
use gridweave_core::{Options, Policies, simulate};
use gridweave_harness::scenario::Scenario;

use crate::measure::{Result, best_of, gridweave, process, trace};

const RICC_CORES: &str = "8192";

pub(crate) fn run() -> Result {
    if let Some(packed) = trace("swf/RICC-2010-2.swf.gz") {
        let mut log = tempfile::NamedTempFile::new()?;
        std::io::copy(&mut GzDecoder::new(File::open(packed)?), &mut log)?;
        let log = &*log.path().to_string_lossy();
        against_the_peer(log, "fcfs", 9)?;
        against_the_peer(log, "easy", 5)?;
        conservative_against_easy(log, 5)?;
    }
    if let Some(log) = trace("swf/HPC2N-2002-2.1-cln.swf.gz") {
        let world = Scenario::parse(&format!(
            "[[workload]]\ntrace = {log:?}\nsite = \"a\"\n[[site]]\nname = \"a\"\ncores = 240"
        ))?
        .world(1)?;
        let seconds =
            best_of(9, || Ok(simulate(&world, &Policies::default(), &Options::default())?))?;
        let rate = world.jobs().len() as f64 / seconds / 1e6;
        println!("  HPC2N, easy, reading excluded: {rate:.2} million jobs a second");
    }
    Ok(())
}

/// The mean wait, and the CPU seconds.
fn ours(log: &str, queue: &str) -> Result<(f64, f64)> {
    let run = gridweave(&[
        "run", "--trace", log, "--cores", RICC_CORES, "--queue", queue, "--format", "json",
    ])?;
    let results: serde_json::Value = run.printed()?;
    Ok((results["wait_s"]["mean"].as_f64().ok_or("the results have no mean wait")?, run.cpu_s))
}

fn against_the_peer(log: &str, queue: &str, runs: u32) -> Result {
    let (mut our_best, mut peer_best, mut answer) = (f64::INFINITY, f64::INFINITY, 0.0);
    for _ in 0..runs {
        let (mean_wait, seconds) = ours(log, queue)?;
        let peer = process(
            Command::new(std::env::current_exe()?).args(["simcore", log, RICC_CORES, queue]),
        )?;
        answer = peer.printed()?;
        if (mean_wait - answer).abs() > 1e-6 {
            return Err(
                format!("{queue}: our mean wait is {mean_wait} s, the peer's {answer} s").into()
            );
        }
        (our_best, peer_best) = (our_best.min(seconds), peer_best.min(peer.cpu_s));
    }
    println!(
        "  RICC, {queue}: {our_best:.3} s, simcore {peer_best:.3} s: {:.1} times as fast; both give a mean wait of {answer:.2} s",
        peer_best / our_best
    );
    Ok(())
}

fn conservative_against_easy(log: &str, runs: u32) -> Result {
    let (mut conservative, mut easy) = (f64::INFINITY, f64::INFINITY);
    for _ in 0..runs {
        conservative = conservative.min(ours(log, "conservative")?.1);
        easy = easy.min(ours(log, "easy")?.1);
    }
    println!(
        "  RICC, conservative: {conservative:.2} s, easy {easy:.3} s: {:.1} times as long",
        conservative / easy
    );
    Ok(())
}
