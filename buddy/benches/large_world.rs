//! The larger world that the paper could not run: 12,000 computers and a million tasks.
//!
//! `cargo bench -p gridweave-buddy --bench large_world`

use std::error::Error;
use std::time::Instant;

use gridweave_buddy::Population;
use gridweave_buddy::plugins::Experiment;
use gridweave_core::{Options, Policies, Policy, Role, Span, simulate};

fn main() -> Result<(), Box<dyn Error>> {
    let mut experiment = Experiment::default();
    experiment.population = Population::even(500);
    experiment.duration = Span::from_mins(35);
    let chain = Policy::new(Role::Scheduler, "deadline-chain")?.with("fallback", "reject")?;

    println!("12,000 computers at rate 0.04, one thread");
    println!("method        tasks  seconds  rejected  messages a task");
    for method in ["balanced", "paper", "random"] {
        let buddy = Policy::new(Role::Discovery, "buddy")?.with("method", method)?;
        let policies = Policies::default().with(chain.clone()).with(buddy);
        let (started, cpu_before) = (Instant::now(), cpu_seconds());
        let metrics = simulate(&experiment.world(1)?, &policies, &Options::default())?.metrics;
        let cpu = cpu_seconds().zip(cpu_before).map(|(after, before)| after - before);
        let tasks = metrics.jobs.submitted as f64;
        println!(
            "{method:<8}  {tasks:>9}  {:>7.1}  {:>7.1}%  {:>15.2}",
            cpu.unwrap_or_else(|| started.elapsed().as_secs_f64()),
            100.0 * metrics.jobs.rejected as f64 / tasks,
            metrics.messages.total as f64 / tasks,
        );
    }
    println!("Seconds cover drawing the world, building buddies and the run.");
    println!("On Linux they are CPU time, and elsewhere elapsed time.");
    Ok(())
}

fn cpu_seconds() -> Option<f64> {
    let statistics = std::fs::read_to_string("/proc/self/schedstat").ok()?;
    let nanoseconds: f64 = statistics.split(' ').next()?.parse().ok()?;
    Some(nanoseconds / 1e9)
}
