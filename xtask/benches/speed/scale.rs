//! More sites, more jobs and more threads.

use crate::measure::{Result, gridweave};

const SCHEDULER: &str = "standing-requests";

pub(crate) fn sizes() -> Result {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("scale.toml");
    let run = |sites: u32, jobs: u32| -> Result<f64> {
        let scenario = format!(
            "[[site]]\nname = \"site\"\ncount = {sites}\ncores = 16\n\
             [[workload]]\ngenerator = \"poisson\"\njobs = {jobs}\nload = 0.8\ncores = [1, 2, 4]\n"
        );
        std::fs::write(&path, scenario)?;
        let args = ["run", &path.to_string_lossy(), "--scheduler", SCHEDULER];
        let (first, second) = (gridweave(&args)?, gridweave(&args)?);
        let seconds = first.cpu_s.min(second.cpu_s);
        println!("  {sites} sites, {jobs} jobs: {seconds:.2} s, {:.0} MB", first.peak_mb);
        Ok(seconds)
    };
    let (full, fewer_jobs, fewer_sites) =
        (run(10_000, 10_000_000)?, run(10_000, 1_000_000)?, run(1000, 10_000_000)?);
    println!("  ten times the jobs: {:.1} times the time", full / fewer_jobs);
    println!("  ten times the sites: {:.1} times the time", full / fewer_sites);
    Ok(())
}

/// By the wall clock, unlike the other parts.
pub(crate) fn threads() -> Result {
    let mut best = [f64::INFINITY; 2];
    for _ in 0..3 {
        for (threads, best) in ["1", "2"].into_iter().zip(&mut best) {
            let args =
                ["compare", "--scheduler", "all", "--discovery", "all", "--threads", threads];
            *best = best.min(gridweave(&args)?.wall_s);
        }
    }
    let [one, two] = best;
    println!(
        "  compare: {one:.2} s on one thread, {two:.2} s on two: {:.2} times as fast",
        one / two
    );
    Ok(())
}
