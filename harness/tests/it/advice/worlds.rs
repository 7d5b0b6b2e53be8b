//! Seeded worlds in which the right advice is known: none, or the remedy for one planted cause.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::choice;
use crate::support::Folder;

/// The sites, the generators, and the kind of the right option.
struct World {
    name: &'static str,
    sites: String,
    /// The rules at its first site that a log does not state.
    rules: String,
    jobs: String,
    remedy: &'static str,
}

struct Draw(Xoshiro256PlusPlus);

impl Draw {
    fn among<T: Copy>(&mut self, values: &[T]) -> T {
        values[self.0.random_range(0..values.len())]
    }

    fn between(&mut self, low: f64, high: f64) -> f64 {
        self.0.random_range(low..high)
    }
}

/// About 1,500 jobs a site come in the time.
fn generator(site: &str, cores: u32, width: f64, keys: &str) -> String {
    let hours = (1500.0 * width / f64::from(cores)).round();
    format!("[[workload]]\ngenerator = 'poisson'\nsite = '{site}'\nduration = '{hours}h'\n{keys}\n")
}

fn sites(cores: &[u32]) -> String {
    let site = |(name, cores)| format!("[[site]]\nname = '{name}'\ncores = {cores}\nRULES\n");
    ["a", "b", "c"].iter().zip(cores).map(site).collect()
}

fn without_effect(kind: u64, draw: &mut Draw) -> World {
    let (cores, count) = (draw.among(&[16, 24, 32]), draw.among(&[1, 2, 3]));
    let each = |keys: String| {
        ["a", "b", "c"][..count].iter().map(|site| generator(site, cores, 1.0, &keys)).collect()
    };
    let (name, jobs, terms): (_, String, _) = match kind % 4 {
        0 => ("light load", each(format!("load = {}\nusers = 8", draw.between(0.2, 0.6))), ""),
        1 => {
            let keys = format!("load = {}\nruntime_spread = 0", draw.between(0.6, 0.75));
            ("like jobs that stay home", each(keys), "[sharing]\nmovable = 0\n")
        }
        2 => {
            let share = draw.between(0.7, 0.95) / (0.4 * f64::from(cores) * count as f64);
            (
                "one busy lock",
                each(format!("load = 0.4\nlocks = 1\nlocks_per_job = 1\nlock_share = {share}")),
                "",
            )
        }
        _ => {
            let start = draw.between(0.1, 0.9) * 1500.0 / f64::from(cores);
            let burst = format!(
                "[[workload]]\ngenerator = 'poisson'\nsite = 'a'\nstart = '{start:.0}h'\nload = 50\njobs = {}\n",
                2 * cores
            );
            ("one freak burst", each("load = 0.3".into()) + &burst, "")
        }
    };
    World {
        name,
        sites: sites(&[cores; 3][..count]) + terms,
        rules: String::new(),
        jobs,
        remedy: "today",
    }
}

fn with_cause(kind: u64, draw: &mut Draw) -> World {
    let cores = draw.among(&[16, 24, 32, 48]);
    let spread = format!("runtime_spread = {}\noverestimate = 3", draw.between(0.3, 1.2));
    let one = |name, rules: String, width, keys: String, remedy| World {
        name,
        sites: sites(&[cores]),
        rules,
        jobs: generator("a", cores, width, &format!("{keys}\n{spread}")),
        remedy,
    };
    match kind % 4 {
        0 => {
            let keys = format!("load = {}\ncores = [1, 2, 4]\nusers = 8", draw.between(1.05, 1.5));
            one("too few cores", String::new(), 2.3, keys, "buy")
        }
        1 => {
            let load = draw.between(0.4, 0.6);
            let limit = (load * f64::from(cores) / 3.0 * draw.between(0.8, 1.05)).ceil();
            let rules = format!("per_user = {{ cores = {limit} }}");
            one("a tight limit", rules, 1.0, format!("load = {load}\nusers = 3"), "reconfigure")
        }
        2 => {
            let keys = format!(
                "load = {}\ncores = [1, 1, 1, 1, 1, 2, 2, {cores}]",
                draw.between(0.5, 0.65)
            );
            one(
                "a bad order",
                "queue = 'fcfs'".into(),
                f64::from(cores + 9) / 8.0,
                keys,
                "reconfigure",
            )
        }
        _ => {
            let keys = format!("load = {}\ncores = [1, 2, 4]", draw.between(1.0, 1.3));
            let busy = one("an idle neighbor", String::new(), 2.3, keys, "share");
            let idle = generator("b", cores, 2.3, &format!("load = {}", draw.between(0.05, 0.25)));
            World {
                sites: sites(&[cores, cores * draw.among(&[1, 2])]),
                jobs: busy.jobs + &idle,
                ..busy
            }
        }
    }
}

/// The world's name, and whether the study gave the right advice. Every other world is studied from the log of
/// one run, with its recorded starts and without its rules.
fn try_world(make: fn(u64, &mut Draw) -> World, seed: u64) -> (&'static str, bool) {
    let world = make(seed, &mut Draw(Xoshiro256PlusPlus::seed_from_u64(seed)));
    let sites = |rules: &str| world.sites.replacen("RULES", rules, 1).replace("RULES", "");
    let logged = format!("workload = [{{ trace = 'jobs.csv' }}]\n{}", sites(""));
    let truth = format!("seed = {}\n{}{}", 1000 * seed, sites(&world.rules), world.jobs);
    let folder = Folder::with(&[("truth.toml", &truth), ("logged.toml", &logged)]);
    let is_logged = (seed / 4).is_multiple_of(2);
    if is_logged {
        folder.gridweave("run truth.toml --jobs-out jobs.csv").success();
    }
    let file = if is_logged { "logged" } else { "truth" };
    let study =
        folder.gridweave(&format!("study {file}.toml --scheduler local --format json")).json();
    let is_right = choice(&study)["kind"] == world.remedy && study["evidence"] != "none";
    if !is_right {
        eprintln!("seed {seed}, {}, from {file}.toml: {}\n{truth}", world.name, study["decision"]);
    }
    (world.name, is_right)
}

/// How many of the worlds get wrong advice. It prints the count of right ones for each kind.
fn wrong(make: fn(u64, &mut Draw) -> World, seeds: std::ops::Range<u64>) -> usize {
    let mut tried = Vec::from_iter(seeds.map(|seed| try_world(make, seed)));
    tried.sort_unstable();
    for kind in tried.chunk_by(|a, b| a.0 == b.0) {
        println!("{}: {} of {}", kind[0].0, kind.iter().filter(|own| own.1).count(), kind.len());
    }
    tried.iter().filter(|own| !own.1).count()
}

#[test]
fn where_nothing_helps_no_change_is_advised() {
    assert_eq!(wrong(without_effect, 0..8), 0);
}

#[test]
fn each_planted_cause_gets_its_remedy() {
    assert_eq!(wrong(with_cause, 0..8), 0);
}

#[test]
#[ignore = "takes minutes"]
fn a_hundred_worlds_of_each_sort() {
    let first = std::env::var("GRIDWEAVE_FIRST_WORLD").map_or(1000, |seed| seed.parse().unwrap());
    let [needless, missed] =
        [without_effect, with_cause].map(|make| wrong(make, first..first + 100));
    assert!(needless <= 5 && missed <= 10, "{needless} needless changes, {missed} remedies missed");
}
