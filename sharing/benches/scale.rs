//! The paper's experiment on up to 100,000 organizations, to show that time and memory are linear.
//!
//! `cargo bench -p gridweave-sharing --bench scale`

use std::time::Instant;

use gridweave_sharing::Error;
use gridweave_sharing::experiment::{Experiment, Population};

fn main() -> Result<(), Error> {
    println!("100 rounds, n = 10, r = 1, views of 100, one thread");
    println!("organizations  seconds  µs each  peak MB  kB each  imbalance");
    // Ascending, because the peak is the whole process's and never falls.
    for count in [6_250, 25_000, 100_000] {
        let population = Population::log_normal(count, 0.4, 0.3, 1)?;
        let (started, cpu_before) = (Instant::now(), cpu_seconds());
        let outcome = Experiment::default().run(&population, 1);
        let seconds = match (cpu_before, cpu_seconds()) {
            (Some(before), Some(after)) => after - before,
            _ => started.elapsed().as_secs_f64(),
        };
        let bytes = peak_bytes().unwrap_or(f64::NAN);
        println!(
            "{count:>13}  {seconds:>7.2}  {:>7.0}  {:>7.1}  {:>7.2}  {:>8.1}%",
            seconds * 1e6 / count as f64,
            bytes / 1e6,
            bytes / 1e3 / count as f64,
            outcome.imbalance() * 100.0,
        );
    }
    println!("On Linux, seconds are CPU time. Elsewhere they are elapsed and memory is unknown.");
    Ok(())
}

fn cpu_seconds() -> Option<f64> {
    let statistics = std::fs::read_to_string("/proc/self/schedstat").ok()?;
    Some(statistics.split_whitespace().next()?.parse::<f64>().ok()? / 1e9)
}

fn peak_bytes() -> Option<f64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(line.split_whitespace().next()?.parse::<f64>().ok()? * 1024.0)
}
