//! Every combination of policies on every shared workload, as grids that a reviewer can read.

use std::fmt::Write;

use serde_json::Value;

use super::{Lab, list, names, number};
use crate::support::snapshot;

/// A line for each scheduler and a column for each discovery policy, with a grid for each mutex
/// policy that makes a difference.
fn grids(runs: &[Value]) -> String {
    let name = |run: &Value, role: &str| run["policies"][role].as_str().unwrap().to_owned();
    let mut mutexes: Vec<String> = Vec::new();
    for mutex in runs.iter().map(|run| name(run, "mutex")) {
        if !mutexes.contains(&mutex) {
            mutexes.push(mutex);
        }
    }
    let mut text = "mean wait in s / messages a job, and then ! jobs left undone\n".to_owned();
    let mut previous = String::new();
    for mutex in mutexes {
        let runs: Vec<_> = runs.iter().filter(|run| name(run, "mutex") == mutex).collect();
        let mut grid = String::new();
        for line in runs.chunk_by(|a, b| name(a, "scheduler") == name(b, "scheduler")) {
            if grid.is_empty() {
                let header: String =
                    line.iter().map(|run| format!("{:>19}", name(run, "discovery"))).collect();
                writeln!(grid, "{:15}{header}", "").unwrap();
            }
            let cells: String = line.iter().map(|run| format!("{:>19}", cell(run))).collect();
            writeln!(grid, "{:15}{cells}", name(line[0], "scheduler")).unwrap();
        }
        let shown = if grid == previous { "the same\n" } else { &grid };
        write!(text, "\nwith {mutex}\n{shown}").unwrap();
        previous = grid;
    }
    text
}

fn cell(run: &Value) -> String {
    let [submitted, completed] = ["submitted", "completed"].map(|key| number(&run["jobs"][key]));
    let (wait, messages) = (number(&run["wait_s"]["mean"]), number(&run["messages"]["total"]));
    let undone =
        if completed < submitted { format!(" !{}", submitted - completed) } else { String::new() };
    format!("{wait:.1} / {:.1}{undone}", messages / submitted)
}

fn check(workload: &str) {
    let all = "--scheduler all --discovery all --mutex all --seeds 1";
    let results = Lab::new().json(&format!("compare {workload} {all}"));
    assert!(list(&results["runs"]).len() >= 252);
    snapshot(&format!("matrix-{workload}"), &grids(list(&results["runs"])));
}

macro_rules! workloads {
    ($($name:ident),*) => {$(
        #[test]
        fn $name() {
            check(&stringify!($name).replace('_', "-"));
        }
    )*};
}

workloads!(balanced, hot_spot, follow_the_sun, lock_heavy, priced, dishonest, crashes);

#[test]
fn plain_compare_shows_each_papers_pairing_on_one_screen() {
    let lab = Lab::new();
    let screen = lab.run("compare --out out").success();
    let lines_at_120_columns = screen.lines().map(|line| 1 + line.chars().count() / 121);
    assert!(lines_at_120_columns.sum::<usize>() <= 32, "{screen}");
    let results = serde_json::from_str(&lab.read("out/results.json")).unwrap();
    let pairings = [
        "nash",
        "clusters",
        "lending + neighborhood",
        "casp + critical-friends",
        "deadline-chain + buddy",
        "local-coterie",
    ];
    for pairing in pairings {
        assert!(names(&results).iter().any(|name| name.contains(pairing)), "{pairing}");
    }
    snapshot("compare", &screen);
}
