//! Every combination of policies on every shared workload, as grids that a reviewer can read.

use std::fmt::Write;

use serde_json::Value;

use super::{Lab, list, names, number};
use crate::support::snapshot;

fn policy<'a>(run: &'a Value, role: &str) -> &'a str {
    run["policies"][role].as_str().unwrap()
}

/// A grid for each mutex policy that makes a difference.
fn grids(title: &str, runs: &[Value], cell: fn(&Value) -> String) -> String {
    let mutexes = runs.iter().map(|run| policy(run, "mutex"));
    let others = mutexes.clone().skip(1).take_while(|&mutex| mutex != policy(&runs[0], "mutex"));
    let (mut text, mut previous) = (format!("# {title}\n"), String::new());
    for mutex in mutexes.take(1 + others.count()) {
        let runs: Vec<_> = runs.iter().filter(|run| policy(run, "mutex") == mutex).collect();
        let grid = grid(&runs, cell);
        write!(text, "\nwith {mutex}\n{}", if grid == previous { "the same\n" } else { &grid })
            .unwrap();
        previous = grid;
    }
    text
}

/// A line for each scheduler and a column for each discovery policy. The widths are fixed, so that
/// a changed result changes only its own line.
fn grid(runs: &[&Value], cell: fn(&Value) -> String) -> String {
    let mut text = String::new();
    let mut print = |name: &str, runs: &[&Value], cell: fn(&Value) -> String| {
        let cells: String = runs.iter().map(|run| format!(" {:>19}", cell(run))).collect();
        writeln!(text, "{name:18}{cells}").unwrap();
    };
    let lines: Vec<_> =
        runs.chunk_by(|a, b| policy(a, "scheduler") == policy(b, "scheduler")).collect();
    print("", lines[0], |run| policy(run, "discovery").into());
    for line in lines {
        print(policy(line[0], "scheduler"), line, cell);
    }
    text
}

fn wait_and_messages(run: &Value) -> String {
    let [submitted, completed] = ["submitted", "completed"].map(|key| number(&run["jobs"][key]));
    let (wait, messages) = (number(&run["wait_s"]["mean"]), number(&run["messages"]["total"]));
    let undone =
        if completed < submitted { format!(" !{}", submitted - completed) } else { String::new() };
    format!("{wait:.1} / {:.1}{undone}", messages / submitted)
}

fn cost_and_deadlines(run: &Value) -> String {
    format!("{:.1} / {}", number(&run["cost"]), run["deadlines"]["missed"])
}

fn check(workload: &str) {
    let all = "--scheduler all --discovery all --mutex all --seeds 1";
    let results = Lab::new().json(&format!("compare {workload} {all}"));
    let runs = list(&results["runs"]);
    assert!(runs.len() >= 252);
    let mut text =
        grids("Mean wait in s / messages a job, then ! jobs left undone", runs, wait_and_messages);
    if workload == "priced" {
        text += &format!("\n{}", grids("Cost / missed deadlines", runs, cost_and_deadlines));
    }
    snapshot(&format!("matrix-{workload}"), &text);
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
fn plain_compare_shows_each_papers_pairing_in_a_line() {
    let lab = Lab::new();
    let screen = lab.run("compare --out out").success();
    let lines_at_120_columns = screen.lines().map(|line| 1 + line.chars().count() / 121);
    let results = serde_json::from_str(&lab.read("out/results.json")).unwrap();
    assert!(lines_at_120_columns.sum::<usize>() <= names(&results).len() + 12, "{screen}");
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
