//! Queue orders on the command line.

use gridweave_core::Role;
use gridweave_harness::compare::{Comparison, Measure};
use gridweave_harness::scenario::Scenario;

use crate::support::{Folder, gridweave};

/// While the first job runs, a long one and then a short one wait. In that order they wait 99 s and
/// 1,098 s, and in the other 109 s and 98 s.
const JOBS: &str = "job = [{ runtime = 100, cores = 2 }, { submit = 1, runtime = 1000, cores = 2 },\n\
    { submit = 2, runtime = 10 }]\n[[site]]\nname = 'a'\ncores = 2\nqueue = 'fcfs'\n";
const LONG_FIRST: f64 = 399.0;
const SHORT_FIRST: f64 = 69.0;
const SMALL_FIRST: &str = "priority = { type = 'multifactor', size = 1000, favor_small = true }";

fn folder(keys: &str) -> Folder {
    Folder::with(&[("s.toml", &format!("{JOBS}{keys}"))])
}

fn mean_wait(keys: &str, flags: &str) -> f64 {
    let results = folder(keys).gridweave(&format!("run s.toml --format json {flags}")).json();
    results["wait_s"]["mean"].as_f64().unwrap()
}

/// The rows of a comparison, each with its mean wait.
fn ranking(keys: &str, flags: &str) -> Vec<(String, f64)> {
    let table = folder(keys).gridweave(&format!("compare s.toml {flags}")).success();
    let rows = table.lines().skip_while(|line| !line.contains("-  as given  ")).skip(1);
    let rows = rows.take_while(|line| !line.is_empty());
    let row = |line: &str| {
        let cells: Vec<_> =
            line.split("  ").map(str::trim).filter(|cell| !cell.is_empty()).collect();
        (cells[1].to_owned(), cells[2].parse().unwrap())
    };
    rows.map(row).collect()
}

#[test]
fn the_flag_overrides_a_site_but_leaves_it_its_weights() {
    assert_eq!(mean_wait("", ""), LONG_FIRST);
    assert_eq!(mean_wait("", "--priority shortest-first"), SHORT_FIRST);
    assert_eq!(mean_wait("priority = 'shortest-first'", "--priority submit-order"), LONG_FIRST);
    assert_eq!(mean_wait(SMALL_FIRST, "--priority multifactor"), SHORT_FIRST);
}

#[test]
fn set_reaches_a_sites_own_order_even_with_a_default_value() {
    assert_eq!(mean_wait(SMALL_FIRST, "--set multifactor.size=0"), LONG_FIRST);
    assert_eq!(mean_wait(SMALL_FIRST, "--set priority.favor_small=false"), LONG_FIRST);
    let refusal = folder("").gridweave("run s.toml --set multifactor.size=1").refusal();
    assert!(refusal.contains("is not among the policies that run"), "{refusal}");
}

#[test]
fn compare_ranks_orders_and_sweeps_their_parameters() {
    let expected =
        [("shortest-first".to_owned(), SHORT_FIRST), ("submit-order".to_owned(), LONG_FIRST)];
    assert_eq!(ranking("", "--priority submit-order,shortest-first"), expected);
    assert_eq!(ranking("[compare]\npriority = ['submit-order', 'shortest-first']", ""), expected);
    let swept = ranking(SMALL_FIRST, "--sweep multifactor.size=0,1000");
    assert_eq!(Vec::from_iter(swept.iter().map(|row| row.1)), [SHORT_FIRST, LONG_FIRST]);
    assert!(
        folder("").gridweave("run s.toml --priority wfp,last-two").refusal().contains("`compare`")
    );
    assert!(folder("").gridweave("compare s.toml --priority wfp,wpf").refusal().contains("`wpf`"));
}

#[test]
fn orders_are_listed_and_in_the_schema() {
    let list = gridweave(["list", "priority", "--format", "json"]).json();
    let schema = gridweave(["schema"]).json();
    for name in ["submit-order", "shortest-first", "smallest-area", "wfp", "multifactor"] {
        assert!(list["priority"].as_array().unwrap().iter().any(|entry| entry["name"] == name));
        assert!(schema["definitions"][format!("priority.{name}")].is_object());
    }
}

#[test]
fn the_library_compares_queue_orders() {
    let scenario = Scenario::parse(JOBS).unwrap();
    let orders = ["submit-order", "shortest-first"];
    let results = Comparison::new(&scenario).policies(Role::Priority, orders).run().unwrap();
    let waits = results.standings()[0].ranking().iter().map(|row| row.mean(Measure::Wait));
    assert!(waits.eq([SHORT_FIRST, LONG_FIRST]));
}

#[test]
fn every_role_has_a_key_and_a_flag() {
    for role in Role::ALL {
        // A policy that does what a queue does by itself is not mentioned.
        let names = gridweave_core::catalog().unwrap().of(role).map(|policy| policy.name);
        let name =
            names.filter(|&name| !Role::OF_QUEUES.contains(&(role, Some(name)))).last().unwrap();
        let folder =
            Folder::with(&[("a.toml", JOBS), ("b.toml", &format!("{role} = '{name}'\n{JOBS}"))]);
        for line in
            [format!("run a.toml --{} {name}", role.name().replace('_', "-")), "run b.toml".into()]
        {
            let told = folder.gridweave(&format!("{line} --format json")).success()
                + &folder.gridweave(&line).success();
            assert!(told.contains(name), "{line}: {told}");
        }
    }
}
