//! `quorum`, `reproduce coterie` and the `arbiter-down` scenario.

use serde_json::{Value, json};

use crate::support::{Finished, gridweave};

const COUNTEREXAMPLE: &str = r#"{"processes": {"p1": ["r1", "r2"], "p2": ["r1"], "p3": ["r1"]}}"#;
const CHAIN: &str = "[processes]\na = ['x']\nb = ['x', 'y']\nc = ['y']\n";

fn quorum(text: &str, flags: &str) -> Finished {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("graph");
    std::fs::write(&path, text).unwrap();
    gridweave(["quorum", path.to_str().unwrap()].into_iter().chain(flags.split_whitespace()))
}

fn analysis(text: &str, flags: &str) -> Value {
    quorum(text, &format!("--format json {flags}")).json()
}

#[track_caller]
fn assert_close(found: &Value, expected: f64) {
    assert!((found.as_f64().unwrap() - expected).abs() < 1e-6, "{found} is not {expected}");
}

/// So many processes, which all use one resource.
fn crowd(count: usize) -> String {
    (0..count).fold("[processes]\n".into(), |text, process| format!("{text}p{process} = ['r']\n"))
}

#[test]
fn ricart_agrawala_can_ask_only_the_users_of_a_lock() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("pair.toml");
    let scenario = r#"
        site = [{ name = "a", cores = 1 }, { name = "b", cores = 1 }, { name = "c", cores = 1, count = 3 }]
        job = [
            { site = "a", submit = "0s", runtime = "1m", cores = 1, locks = ["tape"] },
            { site = "b", submit = "0s", runtime = "1m", cores = 1, locks = ["tape"] },
        ]
    "#;
    std::fs::write(&file, scenario).unwrap();
    // Two jobs, each at 2(n - 1) messages.
    for (users_only, messages) in [(false, 16), (true, 4)] {
        let set = format!("ricart-agrawala.users_only={users_only}");
        let flags = ["--mutex", "ricart-agrawala", "--set", &set, "--format", "json"];
        let results = gridweave(["run", file.to_str().unwrap()].into_iter().chain(flags)).json();
        assert_eq!(results["messages"]["mutex"], messages);
    }
}

#[test]
fn the_default_is_repaired_and_the_papers_construction_comes_with_its_witness() {
    let repaired = analysis(COUNTEREXAMPLE, "--up 0.9");
    assert_eq!(repaired["nondominated"], true);
    assert_eq!(
        repaired["processes"]["p1"]["quorums"],
        json!([["p1", "p2"], ["p1", "p3"], ["p2", "p3"]])
    );
    assert_close(&repaired["processes"]["p1"]["availability"], 0.972);

    let plain = analysis(COUNTEREXAMPLE, "--no-repair");
    assert_eq!(plain["nondominated"], false);
    assert_eq!(plain["witness"], json!({"process": "p1", "quorum": ["p2", "p3"]}));
    assert_close(&plain["processes"]["p1"]["availability"], 0.891);
}

#[test]
fn the_table_and_the_csv_give_the_same_figures() {
    let page = quorum(COUNTEREXAMPLE, "--no-repair").success();
    assert!(page.contains("0.891000") && page.contains("p1: {p1, p2} {p1, p3}\n"), "{page}");
    assert!(page.ends_with("Dominated: p1 could safely have the quorum {p2, p3} too.\n"), "{page}");
    let csv = quorum(COUNTEREXAMPLE, "--no-repair --up 0.5 --format csv").success();
    assert_eq!(csv.lines().nth(1), Some("p1,r1 r2,2,2,2,0,0.375,1.0"));
}

#[test]
fn a_family_has_its_load_and_its_strategy() {
    let grid = analysis(&format!("family = 'grid'\n{}", crowd(16)), "--no-repair --strategy");
    assert_close(&grid["processes"]["p0"]["load"], 0.4375);
    let strategy = grid["processes"]["p0"]["strategy"].as_array().unwrap().iter();
    assert_close(
        &strategy.map(|used| used["probability"].as_f64().unwrap()).sum::<f64>().into(),
        1.0,
    );
    let tree = analysis(&format!("family = 'grid'\n{}", crowd(7)), "--family tree");
    assert_close(&tree["processes"]["p6"]["availability"], 0.9937728);
}

#[test]
fn each_process_may_have_its_own_chance() {
    let found = analysis(&format!("up = {{ p0 = 1, p1 = 0 }}\n{}", crowd(3)), "--up 0.25");
    assert_close(&found["processes"]["p0"]["availability"], 0.25);
}

#[test]
fn a_process_without_resources_needs_no_quorum() {
    let found = analysis(r#"{"processes": {"a": ["r"], "idle": []}}"#, "");
    assert_eq!(found["processes"]["a"]["quorums"], json!([["a"]]));
    assert_eq!(found["processes"]["idle"]["quorums"], json!([]));
    assert_close(&found["processes"]["idle"]["availability"], 1.0);
}

#[test]
fn a_file_may_give_conflicts_votes_or_quorums() {
    let quorums_of_b =
        |text: &str| analysis(text, "--no-repair")["processes"]["b"]["quorums"].clone();
    let conflicts = "conflicts = [['a', 'b'], ['b', 'c']]\nconstruction = 'kakugawa-yamashita'";
    assert_eq!(quorums_of_b(conflicts), json!([["a", "b", "c"]]));
    let shapes = "[resources]\nx = { votes = { a = 2, b = 1 } }\ny = { quorums = [['c']] }";
    assert_eq!(quorums_of_b(&format!("{CHAIN}{shapes}")), json!([["a", "c"]]));
    let own = format!("{CHAIN}[coteries]\na = [['a']]\nb = [['a', 'b', 'c']]\nc = [['c']]");
    assert_eq!(quorums_of_b(&own), json!([["a", "b", "c"]]));
    assert_eq!(analysis(&own, "")["processes"]["b"]["quorums"], json!([["a", "c"]]));
}

#[test]
fn what_is_too_large_is_named_and_the_rest_is_given() {
    let finished = quorum(&crowd(101), "--up 0.5 --format json");
    let warning = "no list of quorums for p0, p1, p2, p3, p4 and 96 more: the exact answer is over the limit of 100000 listed quorums";
    assert!(finished.stderr.contains(warning), "{}", finished.stderr);
    let found = finished.json();
    assert_eq!((&found["nondominated"], &found["warnings"]), (&json!(true), &json!([warning])));
    let last = &found["processes"]["p100"];
    assert_eq!((&last["quorums"], &last["resilience"]), (&Value::Null, &json!(50)));
    assert_close(&last["availability"], 0.5);
}

#[test]
fn a_bad_file_is_refused_with_its_line_and_the_names() {
    let own = |b| format!("{CHAIN}[coteries]\na = [['a']]\nc = [['c']]\nb = {b}");
    let refusals = [
        ("{}".into(), "there are no processes"),
        ("[processes]\na = 'x'".into(), ":2: processes.a: invalid type"),
        (format!("family = 'mayority'\n{CHAIN}"), ":1: family: unknown name `mayority`"),
        (format!("famly = 'tree'\n{CHAIN}"), ":1: famly: unknown key"),
        (format!("format = 2\n{CHAIN}"), "this version reads format 1, not 2"),
        (format!("up = 90\n{CHAIN}"), ":1: up: a chance must be from 0 to 1, not 90"),
        (format!("up = {{ d = 1 }}\n{CHAIN}"), ":1: up.d: unknown process `d`"),
        (format!("conflicts = [['a', 'a']]\n{CHAIN}"), "`a` cannot conflict with itself"),
        (
            format!("construction = 'cheng'\nfamily = 'tree'\n{CHAIN}"),
            "`cheng` chooses its own quorums",
        ),
        (format!("{CHAIN}[resources.z]\nfamily = 'tree'"), "unknown resource `z`"),
        (own("[['a'], ['c']]"), ":8: coteries.b: the quorums {a} and {c} share no process"),
        (own("[['a', 'c'], ['a']]"), "the quorum {a, c} is not minimal: it holds the quorum {a}"),
        (
            own("[['a']]"),
            "`b` and `c` share a resource, but their quorums {a} and {c} share no process",
        ),
        (own("[]"), "`b` uses resources, so it needs quorums"),
    ];
    for (text, cause) in refusals {
        let message = quorum(&text, "").refusal();
        assert!(message.contains(cause), "{message}");
    }
    assert!(quorum(CHAIN, "--up 1.5").refusal().contains("from 0 to 1"));
    assert!(quorum(CHAIN, "--family tre").refusal().contains("did you mean `tree`"));
}

#[test]
fn reproduce_finds_the_three_statements_that_fail_and_draws_its_figures() {
    let folder = tempfile::tempdir().unwrap();
    let out = folder.path().to_str().unwrap();
    let found =
        gridweave(["reproduce", "coterie", "--quick", "--format", "json", "--out", out]).json();
    let failed = found["claims"].as_array().unwrap().iter().filter(|claim| claim["holds"] == false);
    let measured: Vec<_> = failed.map(|claim| claim["measured"].as_str().unwrap()).collect();
    let expected = [
        "the last is dominated, and their p-union 12 is nondominated",
        "p1 gets 12 13 and could have 23 too: availability 0.891 against 0.972",
        "after 13 messages, with 0 of 3 requests served; Sanders's fix serves 3",
        "with a grid, against 4.0 for ricart-agrawala",
    ];
    assert_eq!(measured.len(), expected.len(), "{measured:?}");
    assert!(measured.iter().zip(expected).all(|(text, end)| text.ends_with(end)), "{measured:?}");
    for figure in ["availability", "messages", "messages-local", "arbiter-down"] {
        assert!(folder.path().join(format!("coterie-{figure}.svg")).exists());
    }
}

#[test]
fn with_an_arbiter_down_locks_are_still_granted_while_the_baselines_stall() {
    let longest_wait = |mutex| {
        let run = gridweave(["run", "arbiter-down", "--mutex", mutex, "--format", "json"]).json();
        assert_eq!(run["jobs"]["completed"], run["jobs"]["submitted"]);
        run["lock_wait_s"]["max"].as_f64().unwrap()
    };
    // The outage lasts 3,600 s.
    assert!(longest_wait("local-coterie") < 300.0);
    assert!(longest_wait("central") > 3400.0 && longest_wait("ricart-agrawala") > 3400.0);
}
