//! `reproduce sharing`, and `lending` with `neighborhood` from the command line.

use std::fs;

use serde_json::Value;

use crate::support::{Finished, gridweave, trace};

const JSON: [&str; 2] = ["--format", "json"];

fn claim<'a>(findings: &'a Value, start: &str) -> &'a Value {
    let mut claims = findings["claims"].as_array().unwrap().iter();
    claims.find(|claim| claim["claim"].as_str().unwrap().starts_with(start)).unwrap()
}

fn rows<'a>(findings: &'a Value, start: &str) -> Option<&'a Vec<Value>> {
    let mut tables = findings["tables"].as_array().unwrap().iter();
    tables.find(|table| table["title"].as_str().unwrap().starts_with(start))?["rows"].as_array()
}

/// Runs a short experiment on the organizations in `csv`.
fn reproduce_on(csv: &str) -> Finished {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("sites.csv");
    fs::write(&file, csv).unwrap();
    let command = ["reproduce", "sharing", "--quick", "--csv", file.to_str().unwrap()];
    gridweave(command.into_iter().chain(JSON))
}

#[test]
fn the_reproduction_draws_the_figures_and_owns_up_to_its_fit() {
    let folder = tempfile::tempdir().unwrap();
    let command = ["reproduce", "sharing", "--quick", "--out", folder.path().to_str().unwrap()];
    let findings = gridweave(command.into_iter().chain(JSON)).json();

    for start in ["Those who contribute more", "Idle capacity", "Free riding", "A credit limit"] {
        assert_eq!(claim(&findings, start)["holds"], true, "{start}");
    }
    let fitted = |start| claim(&findings, start)["fitted"].as_str();
    assert_eq!(fitted("Consumption"), Some("the spread of the capacities, 0.4"));
    assert_eq!(fitted("The same comes of running"), Some("the spread of the capacities, 0.1"));
    assert_eq!(fitted("Idle capacity"), None);
    assert_eq!(claim(&findings, "A credit limit")["source"], "ours");
    assert_eq!(claim(&findings, "With the plugins")["source"], "paper");
    assert_eq!(claim(&findings, "Consumption")["paper"], "an imbalance of 16%");
    let note = findings["notes"][0]["note"].as_str().unwrap();
    assert!(note.contains("capacities are generated") && note.contains("is a fit"), "{note}");
    let spreads = rows(&findings, "Other spreads").unwrap();
    assert_eq!(spreads.len(), 3);
    assert!(spreads.iter().map(|row| row["imbalance %"].as_f64().unwrap()).is_sorted());

    let figure = |n| fs::read_to_string(folder.path().join(format!("sharing-figure-{n}.svg")));
    // A dot for each of the 120 organizations, and one in the legend.
    assert_eq!(figure(2).unwrap().matches("<circle").count(), 121);
    assert!(figure(3).unwrap().contains("Figure 3") && figure(4).unwrap().contains("Figure 4"));
}

#[test]
fn a_users_organizations_take_the_place_of_generated_ones() {
    let findings = reproduce_on("capacity,utilization\n10,1\n10,1\n10,1\n10,1\n").json();
    assert!(findings["notes"][0]["note"].as_str().unwrap().contains("sites.csv"));
    assert!(rows(&findings, "Other spreads").is_none());
    // Three others, each in demand half of the time, use 7/8 of what is idle.
    let utilization = rows(&findings, "Variations").unwrap()[0]["utilization %"].as_f64().unwrap();
    assert!((utilization - 87.5).abs() < 2.0, "{utilization}");
}

#[test]
fn a_spreadsheets_file_gives_the_same_result_as_a_clean_one() {
    let clean = reproduce_on("capacity,utilization\n1200,0.25\n64.5,0.5\n300,0.125\n").json();
    let saved = "\u{feff}Our sites\r\nName;Utilisation;Cores\r\na;25%;1200\r\nb;0,5;64,5\r\nc;12,5 %;300\r\n";
    assert_eq!(reproduce_on(saved).json()["tables"], clean["tables"]);
}

#[test]
fn a_bad_file_is_refused_with_its_line_and_cause() {
    for (rows, message) in [
        ("8,0.3\n8,30\n", "sites.csv:3: utilization is 30, but must be between 0 and 1; write a"),
        ("8,0.3\n-8,0.3\n", "sites.csv:3: capacity is -8"),
        ("many,0.3\n", "sites.csv:2: capacity: `many` is not a number"),
        ("8,\n", "sites.csv:2: utilization is missing"),
        ("8,0.3\n", "sites.csv: the number of organizations is 1"),
        ("8,0\n8,0\n", "sites.csv: every organization has a utilization of 0"),
    ] {
        let error = reproduce_on(&format!("capacity,utilization\n{rows}")).refusal();
        assert!(error.contains(message), "{error}");
    }
    assert!(reproduce_on("capacity\n8\n8\n").refusal().contains("no column `utilization`"));
    let summed = reproduce_on("site,capacity,utilization\na,8,0.3\nb,8,0.3\nTotal,16,0.6\n");
    assert!(summed.refusal().contains("sites.csv:4: `Total` is no organization"));
    let error = gridweave(["reproduce", "sharing", "--spread", "-1"]).refusal();
    assert!(error.contains("the spread is -1"), "{error}");
}

#[test]
fn a_scenario_can_make_a_free_rider_and_the_results_show_it() {
    let folder = tempfile::tempdir().unwrap();
    // Each site in turn submits two jobs, and has a core for one.
    let jobs = "submit,runtime,cores,site\n0,600,1,taker\n0,600,1,taker\n900,600,1,giver\n900,600,1,giver\n";
    fs::write(folder.path().join("jobs.csv"), jobs).unwrap();
    let scenario = folder.path().join("scenario.toml");
    let text = r#"
        workload = [{ trace = "jobs.csv" }]
        site = [{ name = "giver", cores = 1 }, { name = "taker", cores = 1, free_rider = true }]
        scheduler = { type = "lending", strategy = "proportional" }
        discovery = { type = "neighborhood" }
    "#;
    fs::write(&scenario, text).unwrap();
    let sites = &gridweave(["run", scenario.to_str().unwrap(), "--format", "json"]).json()["sites"];
    assert_eq!(sites[0]["lent_core_s"], 600.0);
    assert_eq!([&sites[0]["imbalance"], &sites[1]["imbalance"]], [1.0, -1.0]);
}

/// Holds that `lending` rejects and fails no job that `local` runs, at under a third of its wait.
fn assert_lending_helps(input: &[&str], completed: u64, local_wait: f64) {
    let policies = ["--scheduler", "lending", "--discovery", "neighborhood"];
    let results = gridweave(["run"].iter().chain(input).chain(&policies).chain(&JSON)).json();
    assert_eq!(results["jobs"]["completed"], completed);
    assert_eq!(results["jobs"]["submitted"], completed);
    let wait = results["wait_s"]["mean"].as_f64().unwrap();
    assert!(wait < local_wait / 3.0, "{wait}");
}

#[test]
#[cfg_attr(not(traces), ignore = "needs GRIDWEAVE_TRACES")]
fn lending_cuts_the_wait_on_metacentrum() {
    assert_lending_helps(&[&trace("metacentrum.toml")], 103_656, 13_904.77);
}

#[test]
#[cfg_attr(not(traces), ignore = "needs GRIDWEAVE_TRACES")]
fn lending_cuts_the_wait_on_lcg() {
    assert_lending_helps(&["--trace", &trace("swf/LCG.swf.gz")], 188_041, 34_896.58);
}
