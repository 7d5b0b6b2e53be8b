//! `list`, `schema`, `completions`, and the pages that must agree with them.

use gridweave_core::{PolicyInfo, catalog};
use serde_json::{Value, json};

use super::manual_page;
use crate::support::gridweave;

/// The catalog without the policies that this test program registers for itself.
fn shipped() -> impl Iterator<Item = &'static PolicyInfo> {
    catalog().unwrap().iter().filter(|policy| policy.package != env!("CARGO_PKG_NAME"))
}

#[test]
fn list_shows_every_policy_with_its_parameters() {
    let list = gridweave(["list", "--format", "json"]).json();
    let text = gridweave(["list"]).success();
    for policy in shipped() {
        let mut entries = list[policy.role.name()].as_array().unwrap().iter();
        let entry = entries.find(|entry| entry["name"] == policy.name).unwrap();
        assert_eq!(entry["crate"], policy.package);
        assert!(text.contains(&format!("  {} ({}", policy.name, policy.package)));
        assert!(!policy.summary.is_empty(), "{} has no description", policy.name);
        for parameter in &policy.parameters {
            assert!(!parameter.meaning.is_empty(), "{}.{}", policy.name, parameter.name);
        }
    }
    let one = gridweave(["list", "random-k", "--format", "json"]).json();
    let expected = json!([{"name": "k", "default": 3, "meaning": "How many sites to propose."}]);
    assert_eq!(one["discovery"][0]["parameters"], expected);
    assert_eq!(one["scheduler"], json!([]));
}

#[test]
fn the_page_of_policies_is_what_the_catalog_says() {
    let Some(path) = manual_page("policies.md") else { return };
    let page = gridweave(["list", "--markdown"]).success();
    if std::env::var_os("INSTA_UPDATE").is_some_and(|when| when == "always") {
        std::fs::write(&path, &page).unwrap();
    }
    assert!(
        std::fs::read_to_string(path).unwrap() == page,
        "run `cargo xtask list --markdown > docs/reference/policies.md`, or this test with INSTA_UPDATE=always"
    );
}

#[test]
fn the_schema_has_every_policy_and_no_dangling_reference() {
    fn check_references(part: &Value, whole: &Value) {
        if let Some(target) = part["$ref"].as_str() {
            assert!(whole.pointer(&target[1..]).is_some(), "{target}");
        }
        let fields = part.as_object().into_iter().flat_map(|table| table.values());
        let items = part.as_array().into_iter().flatten();
        fields.chain(items).for_each(|part| check_references(part, whole));
    }
    let schema = gridweave(["schema"]).json();
    check_references(&schema, &schema);
    assert_eq!(schema["definitions"]["Trace"]["properties"]["strict"]["type"], "boolean");
    for policy in shipped() {
        let keys = &schema["definitions"][format!("{}.{}", policy.role, policy.name)]["properties"];
        assert_eq!(keys["type"]["const"], policy.name);
        assert_eq!(keys.as_object().unwrap().len(), 1 + policy.parameters.len());
    }
    assert_eq!(schema["definitions"]["discovery.random-k"]["properties"]["k"]["minimum"], 1);
}

#[test]
fn completions_know_the_flags_and_a_plugins_own_program() {
    for shell in ["bash", "zsh", "fish"] {
        let script = gridweave(["completions", shell, "--program", "my-policy"]).success();
        assert!(script.contains("jobs-out") && script.contains("my-policy"), "{shell}");
    }
}

#[test]
fn a_built_in_scenario_can_be_copied() {
    let text = gridweave(["list", "--scenario", "priced"]).success();
    assert_eq!(text, include_str!("../../../scenarios/priced.toml"));
}
