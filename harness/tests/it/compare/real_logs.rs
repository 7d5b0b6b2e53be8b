//! Comparisons on two real federations, against an independent replay.

use serde_json::Value;

use super::{list, number, row};
use crate::support::{gridweave, trace};

fn compare(input: &[&str]) -> Value {
    let flags = ["--scheduler", "local,least-wait", "--format", "json"];
    gridweave(["compare"].iter().chain(input).chain(&flags)).json()
}

#[track_caller]
fn check(results: &Value, sites: usize, alone: f64, pooled: f64) {
    let wait = |name| number(&row(results, name)["wait_s"]["mean"]);
    assert!((wait("alone") - alone).abs() < 0.01 && (wait("pooled") - pooled).abs() < 0.01);
    assert_eq!(wait("local"), wait("alone"));
    assert!(wait("least-wait + directory") < alone / 2.0);
    assert_eq!(results["ranking"][0]["name"], "least-wait + directory");
    assert_eq!(list(&results["ranking"][0]["sites"]).len(), sites);
}

#[test]
#[cfg_attr(not(traces), ignore = "needs GRIDWEAVE_TRACES")]
fn sharing_halves_the_wait_on_metacentrum() {
    let results = compare(&[&trace("metacentrum.toml")]);
    check(&results, 14, 13_904.77, 1_452.04);
    assert_eq!(row(&results, "alone")["undone"]["mean"], 28.0);
}

#[test]
#[cfg_attr(not(traces), ignore = "needs GRIDWEAVE_TRACES")]
fn sharing_halves_the_wait_on_lcg_with_no_scenario() {
    check(&compare(&["--trace", &trace("swf/LCG.swf.gz")]), 170, 34_896.58, 1_660.79);
}
