//! The time of exact analyses, and of quoracle on the same loads.
//!
//! `cargo bench -p gridweave-coterie --bench analysis`
//!
//! To compare, set `QUORACLE_PYTHON` to a Python that has had `pip install quoracle`.

use std::error::Error;
use std::hint::black_box;
use std::process::Command;
use std::time::Instant;

use gridweave_coterie::{Coterie, Family, LocalCoterie, ResourceGraph};

type Outcome<T> = Result<T, Box<dyn Error>>;

fn main() -> Outcome<()> {
    let listed = Coterie::majority(0..15)?.quorums()?;
    let load = |coterie: Coterie| Ok(coterie.optimal_strategy()?.load());
    let up = |node: usize| 0.5 + (node % 5) as f64 / 100.0;

    println!("{:<48} {:>10} {:>12}", "", "result", "ms");
    let majority = measure("load, majority of 15", || load(Coterie::majority(0..15)?))?;
    // The list hides the symmetry, so this one takes the general linear program.
    let list = measure("load, the same as a list of 6,435 quorums", || {
        load(Coterie::from_quorums(listed.clone())?)
    })?;
    compare("majority 15", &[majority, list])?;
    for side in [4, 5] {
        let grid = measure(&format!("load, {side}×{side} grid"), || {
            load(Coterie::grid(0..side * side, side)?)
        })?;
        compare(&format!("grid {side}"), &[grid])?;
    }
    measure("load, tree of 127", || load(Coterie::tree(0..127, 2)?))?;
    measure("availability, majority of 1,001", || {
        Ok(Coterie::majority(0..1001)?.availability(up)?)
    })?;
    measure("availability, tree of 1,023", || Ok(Coterie::tree(0..1023, 2)?.availability(up)?))?;

    let union = Coterie::majority(0..1001)?.p_union(&Coterie::majority(500..1501)?);
    measure("pick, p-union of two majorities of 1,001", || {
        Ok(union.pick((0..1501).filter(|node| node % 3 != 0)).ok_or("no quorum")?.len() as f64)
    })?;
    measure("refusal of its exact availability", || {
        Ok(union.availability(up).unwrap_or(f64::NAN))
    })?;
    let ring =
        ResourceGraph::from_conflicts(1000, (0..1000).map(|seat| (seat, (seat + 1) % 1000)))?;
    measure("repairs skipped, ring of 1,000 philosophers", || {
        Ok(LocalCoterie::nondominated(&ring, Family::Majority).skipped_repairs().len() as f64)
    })?;
    println!("On Linux, times are CPU time. Elsewhere ours are elapsed.");
    Ok(())
}

/// Repeats the work for half a second, prints its row, and gives its result and mean seconds.
fn measure(name: &str, work: impl Fn() -> Outcome<f64>) -> Outcome<(f64, f64)> {
    let (started, cpu_before) = (Instant::now(), cpu_seconds());
    let (mut result, mut runs) = (f64::NAN, 0.0);
    while started.elapsed().as_secs_f64() < 0.5 {
        result = black_box(work()?);
        runs += 1.0;
    }
    let cpu = cpu_seconds().zip(cpu_before).map(|(after, before)| after - before);
    let seconds = cpu.unwrap_or(started.elapsed().as_secs_f64()) / runs;
    println!("{name:<48} {result:>10.4} {:>12.3}", seconds * 1e3);
    Ok((result, seconds))
}

/// Has quoracle find the same load, and prints how many times as long it took as each of `ours`.
fn compare(system: &str, ours: &[(f64, f64)]) -> Outcome<()> {
    let Some(python) = std::env::var_os("QUORACLE_PYTHON") else { return Ok(()) };
    let script = include_str!("quoracle_load.py");
    let output = Command::new(python).args(["-c", script]).args(system.split(' ')).output()?;
    let printed = String::from_utf8(output.stdout)?;
    let Some((load, seconds)) = printed.trim().split_once(' ') else {
        return Err(format!("quoracle failed: {}", String::from_utf8_lossy(&output.stderr)).into());
    };
    let (load, seconds): (f64, f64) = (load.parse()?, seconds.parse()?);
    if ours.iter().any(|(found, _)| (found - load).abs() > 1e-5) {
        return Err(format!("quoracle gives {system} the load {load}").into());
    }
    let ratios: Vec<_> = ours.iter().map(|(_, ours)| format!("{:.0}×", seconds / ours)).collect();
    println!("{:<48} {load:>10.4} {:>12.3}  {}", "  quoracle", seconds * 1e3, ratios.join(", "));
    Ok(())
}

fn cpu_seconds() -> Option<f64> {
    let statistics = std::fs::read_to_string("/proc/thread-self/schedstat").ok()?;
    Some(statistics.split_whitespace().next()?.parse::<f64>().ok()? / 1e9)
}
