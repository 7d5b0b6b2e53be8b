//! A year of a large cluster under Slurm's rules, beside the same jobs under EASY on cores alone.
//!
//! Times are CPU seconds, and the least of several runs in which the two sides take turns.

use std::sync::Arc;

use cpu_time::ProcessTime;
use gridweave_core::*;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

const NODES: u32 = 1000;
const CORES: u32 = 32;
const JOBS: usize = 500_000;
const YEAR_S: f64 = 365.0 * 86_400.0;
const LOAD: f64 = 0.85;

struct Row {
    submit_s: f64,
    runtime_s: f64,
    overestimate: f64,
    nodes: u32,
    cores: u32,
    user: usize,
}

/// Six in ten jobs take part of a node, and the others up to 256 whole nodes. Twice as many come by day
/// as by night, often several alike, and users ask for up to five times what they need.
fn rows() -> Vec<Row> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    let mut rows = Vec::new();
    while rows.len() < JOBS {
        let submit_s = rng.random::<f64>() * YEAR_S;
        if submit_s % 86_400.0 < 43_200.0 && rng.random_bool(0.5) {
            continue;
        }
        let (nodes, alike) = match rng.random_range(0..100) {
            0..35 => (0, rng.random_range(1..8)),
            35..90 => (1 << rng.random_range(0..4), 1),
            _ => (1 << rng.random_range(4..9), 1),
        };
        let cores = if nodes == 0 { 1 << rng.random_range(0..5) } else { nodes * CORES };
        let (typical_s, overestimate) =
            (libm::exp2(rng.random_range(0.0..10.0)), rng.random_range(1.2..5.0));
        let user = (200.0 * libm::pow(rng.random(), 2.0)) as usize;
        for _ in 0..alike {
            let runtime_s = typical_s * rng.random_range(0.8..1.0);
            let overestimate = overestimate * typical_s / runtime_s;
            rows.push(Row { submit_s, runtime_s, overestimate, nodes: nodes.max(1), cores, user });
        }
    }
    rows.truncate(JOBS);
    let work: f64 = rows.iter().map(|row| row.runtime_s * f64::from(row.cores)).sum();
    let scale = LOAD * f64::from(NODES * CORES) * YEAR_S / work;
    rows.iter_mut().for_each(|row| row.runtime_s *= scale);
    rows
}

fn world(rows: &[Row], site: Site) -> Result<World, WorldError> {
    let users: Vec<String> = (0..200).map(|user| format!("u{user}")).collect();
    let mut world = World::builder();
    let home = world.site(site);
    for row in rows {
        let seconds = |seconds: f64| Span::from_secs(seconds.ceil() as u64);
        let mut job = JobSpec::new(
            home,
            Time::ZERO + seconds(row.submit_s),
            seconds(row.runtime_s),
            row.cores,
        );
        job.estimate = Span::from_mins((row.runtime_s * row.overestimate / 60.0).ceil() as u64);
        job.user = Some(&users[row.user]);
        let mut request = Request::default();
        request.nodes = Some(row.nodes);
        request.memory = Some(Memory::PerCore(Bytes((2 + row.user as u64 % 3) << 30)));
        request.account = Some(format!("a{}", row.user % 20));
        job.request = Some(Arc::new(request));
        world.job(job);
    }
    world.build()
}

fn slurm() -> Site {
    let mut cluster = Cluster::default();
    cluster.nodes = (0..NODES).map(|index| Node::new(format!("n{index}"), CORES)).collect();
    cluster.nodes.iter_mut().for_each(|node| node.memory = Some(Bytes(128 << 30)));
    let mut site = Site::new("a", cluster.cores());
    site.cluster = Some(Arc::new(cluster));
    site.queue = Discipline::Slurm;
    site.set_own_policy(gridweave_core::Role::Priority, Some(Choice::new("multifactor")));
    site
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // `cargo test --all-targets` starts benchmarks too, without this flag.
    if !std::env::args().any(|arg| arg == "--bench") {
        return Ok(());
    }
    let rows = rows();
    let worlds = [world(&rows, Site::new("a", NODES * CORES))?, world(&rows, slurm())?];
    let mut best = [(f64::INFINITY, 0.0); 2];
    for _ in 0..3 {
        for (world, best) in worlds.iter().zip(&mut best) {
            let start = ProcessTime::now();
            let outcome = simulate(world, &Policies::default(), &Options::default())?;
            *best = (best.0.min(start.elapsed().as_secs_f64()), outcome.metrics.wait_s.mean);
        }
    }
    for (name, (seconds, wait)) in
        ["EASY on cores", "slurm and multifactor on nodes"].iter().zip(best)
    {
        println!("{name}: {seconds:.2} s, with a mean wait of {wait:.0} s");
    }
    println!("ratio: {:.1}", best[1].0 / best[0].0);
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    status
        .lines()
        .filter_map(|line| line.strip_prefix("VmHWM:"))
        .for_each(|peak| println!("peak memory: {}", peak.trim()));
    Ok(())
}
