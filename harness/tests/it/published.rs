//! `--as-published`.

use std::fs;

use gridweave_core::catalog;
use serde_json::Value;

use crate::support::gridweave;

/// Two sites of one core, and three jobs at once.
const CROWDED: &str = r#"
    site = [{ name = "a", cores = 1 }, { name = "b", cores = 1 }]
    job = [
        { site = "a", submit = "1m", runtime = "1h", cores = 1 },
        { site = "a", submit = "2m", runtime = "1h", cores = 1 },
        { site = "a", submit = "3m", runtime = "1h", cores = 1 },
    ]
"#;

fn results(command: &str, policies: &str, flags: &str) -> Value {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("crowded.toml");
    fs::write(&file, format!("{CROWDED}\n{policies}")).unwrap();
    let start = [command, file.to_str().unwrap(), "--format", "json"];
    gridweave(start.into_iter().chain(flags.split_whitespace())).json()
}

fn rejected(policies: &str, flags: &str) -> Value {
    results("run", policies, flags)["jobs"]["rejected"].clone()
}

#[test]
fn as_published_two_papers_give_up_the_job_that_nobody_can_serve_in_time() {
    for scheduler in ["casp", "deadline-chain"] {
        assert_eq!(rejected("", &format!("--scheduler {scheduler}")), 0);
        assert_eq!(rejected("", &format!("--scheduler {scheduler} --as-published")), 1);
    }
    let compared = results("compare", "", "--scheduler casp --seeds 1 --as-published");
    assert_eq!(compared["runs"][0]["jobs"]["rejected"], 1);
}

#[test]
fn what_the_user_gives_wins_even_if_it_is_the_default() {
    assert_eq!(rejected("", "--scheduler casp --as-published --set casp.strict=false"), 0);
    assert_eq!(rejected(r#"scheduler = { type = "casp", strict = false }"#, "--as-published"), 0);
    assert_eq!(rejected(r#"scheduler = { type = "casp", fanout = 2 }"#, "--as-published"), 1);
}

#[test]
fn every_combination_runs_as_published() {
    let all = "--scheduler all --discovery all --seeds 1 --as-published";
    let runs = results("compare", "", all)["runs"].clone();
    assert!(runs.as_array().unwrap().iter().all(|run| run["jobs"]["submitted"] == 3));
    assert_eq!(runs.as_array().unwrap().len(), {
        let usual = results("compare", "", &all.replace(" --as-published", ""));
        usual["runs"].as_array().unwrap().len()
    });
}

#[test]
fn the_manual_lists_every_published_parameter() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/reference/papers/published.md");
    let page = fs::read_to_string(path).unwrap();
    let mut declared = 0;
    for policy in catalog().unwrap().iter() {
        for (key, property) in policy.schema["properties"].as_object().into_iter().flatten() {
            if let Some(value) = property.get("x-published") {
                assert!(page.contains(&format!("`{key} = {value}`")), "{}.{key}", policy.name);
                declared += 1;
            }
        }
    }
    assert!(declared > 20);
}
