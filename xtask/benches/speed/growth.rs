//! Every policy, queue, fault and feature at one and at ten times a usual size.

use gridweave_core::{Role, catalog};

use crate::measure::{Result, gridweave};

/// These ask every site about every job or lock, so they get a tenth of the sites.
const QUADRATIC: [&str; 5] =
    ["cohort", "earliest-start", "peer-scheduling", "pilots", "ricart-agrawala"];

const RUNS: u32 = 3;

#[derive(serde::Deserialize)]
struct Results {
    messages: serde_json::Value,
}

/// A scenario at some multiple of its usual size, and the flags to run it with.
struct Row {
    name: String,
    scenario: Box<dyn Fn(u32) -> String>,
    flags: Vec<String>,
}

fn row(name: impl Into<String>, flags: &str, scenario: impl Fn(u32) -> String + 'static) -> Row {
    let flags = flags.split_whitespace().map(String::from).collect();
    Row { name: name.into(), scenario: Box::new(scenario), flags }
}

/// Sites named `s`, with more keys for them and for their jobs.
fn federation(sites: u32, site_keys: &str, jobs: u32, job_keys: &str) -> String {
    format!(
        "[[site]]\nname = \"s\"\ncount = {sites}\n{site_keys}\n\
         [[workload]]\ngenerator = \"poisson\"\njobs = {jobs}\ncores = [1, 2, 4]\n{job_keys}\n"
    )
}

/// Ten times the sites, each with as many jobs.
fn wider(sites: u32, job_keys: &str) -> String {
    let site_keys = "cores = 16\nutc_offset = [-8, 0, 8, 3]";
    federation(sites, site_keys, 50 * sites, &format!("load = 0.8\n{job_keys}"))
}

/// Ten times the jobs on the same sites.
fn longer(size: u32, site_keys: &str, load: f64) -> String {
    federation(10, site_keys, 20_000 * size, &format!("load = {load}"))
}

fn policies() -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    for info in catalog()?.iter().filter(|info| info.package != "xtask") {
        let name = info.name;
        let (flags, locks) = match info.role {
            // It knows no loads, so what grows is the scheduler's own cost.
            Role::Scheduler => (format!("--scheduler {name} --discovery random-k"), ""),
            Role::Discovery => (format!("--scheduler two-choices --discovery {name}"), ""),
            Role::Mutex => (format!("--mutex {name}"), "locks = 1000\nlock_share = 0.02"),
            Role::Filter => {
                (format!("--filter {name} --scheduler two-choices --discovery random-k"), "")
            }
            role => {
                let flags = format!("--{role} {name}");
                // Without checkpoints, the work that preemption loses would overload the sites.
                let saves = if name == "least-attained-service" {
                    "checkpoint = { every = 0 }"
                } else {
                    ""
                };
                rows.push(row(format!("{name}, jobs"), &flags, move |size| {
                    longer(size, &format!("cores = 16\n{saves}"), 0.9)
                }));
                continue;
            }
        };
        let sites = if QUADRATIC.contains(&name) { 10 } else { 100 };
        rows.push(row(format!("{name}, sites"), &flags, move |size| wider(sites * size, locks)));
    }
    Ok(rows)
}

fn queues() -> Vec<Row> {
    let nodes = "nodes = [{ count = 4, cores = 4 }]";
    let each = ["fcfs", "easy", "conservative", "slurm"].into_iter().flat_map(|queue| {
        let flags = format!("--queue {queue}");
        [
            row(format!("{queue}, overload"), &flags, |size| longer(size, "cores = 16", 3.0)),
            row(format!("{queue} on nodes, jobs"), &flags, move |size| longer(size, nodes, 0.9)),
        ]
    });
    each.collect()
}

/// Ten times the jobs at one cluster, most of which wait.
fn deep_queues() -> Vec<Row> {
    let cluster = |keys: String, jobs: u32, load: f64| {
        format!(
            "[[site]]\nname = 'a'\nnodes = [{{ count = 10, cores = 32, memory = '128G' }}]\n{keys}\n\
             [[workload]]\ngenerator = 'realistic'\njobs = {jobs}\nload = {load}\nusers = 50\n\
             lock_share = 0\nmemory = [{{ per_core = '2G' }}]\n"
        )
    };
    let deep = |name, flags, keys: &'static str, jobs: u32| {
        row(name, flags, move |size| cluster(keys.into(), jobs * size, 3.0))
    };
    vec![
        deep("multifactor, a deep queue", "--queue slurm --priority multifactor", "", 10_000),
        deep("jobs behind a limit", "--queue slurm", "per_user = { jobs = 2 }", 10_000),
        deep("conservative, a deep queue", "--queue conservative", "", 1500),
        row("reservations and jobs", "--queue slurm", move |size| {
            let each = (0..100 * size).map(|own| {
                format!("{{ nodes = 'n{}', at = {}, duration = 600 }},", own % 10 + 1, own * 7500)
            });
            cluster(format!("reservation = [{}]", String::from_iter(each)), 10_000 * size, 0.7)
        }),
    ]
}

fn faults_and_features() -> Vec<Row> {
    let halves = |fault: &'static str, half: u32, job_keys: &'static str| {
        move |size: u32| {
            let other = format!("[[site]]\nname = \"t\"\ncount = {}\ncores = 16\n", half * size);
            let fault = format!("[[fault]]\n{fault} = \"s\"\nat = \"1s\"\nduration = \"10m\"\n");
            federation(half * size, "cores = 16", 200, job_keys) + &other + &fault
        }
    };
    let few_jobs =
        |size| federation(3000 * size, "cores = 16\nutc_offset = [-8, 0, 8, 3]", 1000, "");
    let terms = "[sharing]\nmovable = 0.5\nlend_at_most = 0.25\nreclaim_after = \"30m\"\n";
    let locks = "locks = 1000\nlock_share = 0.2";
    let sharing = "--scheduler two-choices --discovery random-k";
    vec![
        row("a crash of half the sites", "", halves("crash", 2000, "")),
        row("a partition into halves", "", halves("partition", 2000, "")),
        row("a crash, with locks", "", halves("crash", 2000, locks)),
        row("a partition, with locks", "", halves("partition", 2000, locks)),
        row("a crash, weave", "--scheduler weave", halves("crash", 2000, "")),
        row("a partition, weave", "--scheduler weave", halves("partition", 2000, "")),
        row("work-stealing, idle sites", "--scheduler work-stealing", few_jobs),
        row("deadline-chain, idle sites", "--scheduler deadline-chain", few_jobs),
        row("terms of sharing, sites", sharing, move |size| wider(100 * size, "") + terms),
        row("jitter, sites", sharing, |size| {
            wider(100 * size, "") + "[network]\njitter = \"10ms\"\n"
        }),
    ]
}

pub(crate) fn run() -> Result {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("growth.toml");
    println!(
        "  {:34}{:>9}{:>7}{:>8}{:>9}",
        "ten times the size", "CPU s", "CPU", "memory", "entries"
    );
    for Row { name, scenario, flags } in
        policies()?.into_iter().chain(queues()).chain(deep_queues()).chain(faults_and_features())
    {
        // The CPU seconds, the peak memory, and the entries that all messages carried.
        let measure = |size| -> Result<[f64; 3]> {
            std::fs::write(&path, scenario(size))?;
            let path = path.to_string_lossy();
            let mut args = vec!["run", &path, "--format", "json"];
            args.extend(flags.iter().map(String::as_str));
            (0..RUNS).try_fold([f64::INFINITY; 3], |best, _| {
                let run = gridweave(&args)?;
                let entries =
                    run.printed::<Results>()?.messages["entries"].as_f64().unwrap_or_default();
                Ok([best[0].min(run.cpu_s), best[1].min(run.peak_mb), entries.max(1.0)])
            })
        };
        let (one, ten) = (measure(1)?, measure(10)?);
        let [cpu, memory, entries] = [0, 1, 2].map(|index| ten[index] / one[index]);
        println!("  {name:34}{:9.2}{cpu:7.1}{memory:8.1}{entries:9.1}", ten[0]);
    }
    Ok(())
}
