//! `price` and `reproduce pricing`.

use serde_json::{Value, json};

use crate::support::{Finished, gridweave};

const CASES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../pricing/tests/cases");

/// Runs `price` on a file named `market` with that text.
fn price(text: &str, flags: &[&str]) -> Finished {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("market");
    std::fs::write(&path, text).unwrap();
    gridweave(["price", path.to_str().unwrap()].iter().chain(flags))
}

fn solve(text: &str, scheme: &str) -> Value {
    price(text, &["--scheme", scheme, "--format", "json"]).json()
}

fn case(name: &str) -> String {
    std::fs::read_to_string(format!("{CASES}/{name}.json")).unwrap()
}

#[track_caller]
fn assert_near(found: &Value, expected: &Value, tolerance: f64) {
    let ratio = found.as_f64().unwrap() / expected.as_f64().unwrap();
    assert!((ratio - 1.0).abs() <= tolerance, "{found} is not {expected}");
}

#[test]
fn price_matches_an_independent_implementation() {
    for name in ["tiny", "20x32-load60"] {
        let market = case(name);
        let expected: Value = serde_json::from_str(&case(&format!("{name}.expected"))).unwrap();
        let nash = solve(&market, "nash");
        assert_near(&nash["cost"], &expected["nash_cost"], 1e-7);
        for (server, cost) in expected["nash_server_costs"].as_array().unwrap().iter().enumerate() {
            assert_near(&nash["server_costs"][server], cost, 1e-7);
        }
        assert_near(&solve(&market, "gosp")["cost"], &expected["one_pass_cost"], 1e-9);
        assert_near(&solve(&market, "fill-first")["cost"], &expected["fcfs_cost"], 1e-9);
        let optimal = solve(&market, "optimal");
        assert_near(&optimal["cost"], &expected["best_known_optimum"], 1e-3);
        assert_near(&optimal["lower_bound"], &expected["lower_bound"], 1e-3);
        assert_eq!(optimal["format"], 1);
    }
}

#[test]
fn price_never_uses_a_pair_with_no_deal_however_it_is_written() {
    let json = r#"{"rates": [4, 6], "arrivals": [2, 3], "prices": [[null, 2], [1, null]]}"#;
    let toml = "rates = [4, 6]\narrivals = [2, 3]\nprices = [[false, 2], [1, false]]";
    for text in [json, toml] {
        let split = solve(text, "optimal");
        assert_eq!(split["fractions"], json!([[0.0, 1.0], [1.0, 0.0]]));
        assert_eq!(split["server_costs"], json!([0.5, 1.0]));
    }
    assert_eq!(
        price(json, &["--format", "csv"]).success(),
        "server,computer,fraction,price,response_time\n0,1,1.0,2.0,0.25\n1,0,1.0,1.0,1.0\n"
    );
    assert!(
        price(json, &[]).success().starts_with("optimal: a job costs 0.80000 and takes 0.70000")
    );
}

#[test]
fn price_bargains_when_it_is_given_reservation_values() {
    // The library's game worked by hand, and a seller who wants more than the buyer pays.
    let text = "rates = [4, 6]\narrivals = [2]\n\
                [bargaining]\nlow = 2\nhigh = 18\nrungs = 5\nbuyers = [14]\nsellers = [6, 15]";
    let split = solve(text, "nash");
    assert_eq!(split["prices"], json!([[11.0, null]]));
    assert_eq!(split["cost"], 5.5);
}

#[test]
fn price_clusters_by_rate_or_along_links() {
    let market = "rates = [10, 40, 11, 41]\narrivals = [30]\nprices = [[1, 1, 1, 1]]\n";
    let clusters = |text: &str| {
        price(text, &["--clusters", "2", "--format", "json"]).json()["clusters"].clone()
    };
    assert_eq!(clusters(market), json!([[0, 2], [1, 3]]));
    assert_eq!(
        clusters(&format!("{market}links = [[0, 1, 1], [2, 3, 1]]")),
        json!([[0, 1], [2, 3]])
    );
}

#[test]
fn price_names_the_line_and_the_entry_of_bad_input() {
    let game = "[bargaining]\nlow = 1\nhigh = 9\nbuyers = [5]\n";
    for (rest, message) in [
        (
            "prices = [[1,\n-2]]",
            "market:4: prices[0][1]: is -2.0, but must be finite and at least 0",
        ),
        ("prices = [[1]]", "market:3: prices[0]: has length 1, but needs 2"),
        ("prices = [[1, \"x\"]]", "market:3: prices[0][1]: found `\"x\"`, expected a number"),
        ("prices = [[1, 1]]\nk = [1, 0]", "market:4: k[1]: is 0.0"),
        ("prices = [[1, 1]]\nrate = 2", "market:4: rate: unknown key"),
        ("prices = [[1, 1]]\nformat = 2", "market:4: format: is 2"),
        ("prices = [[1, 1]]\nlinks = [[0, 2, 1]]", "market:4: links[0]: an end of"),
        ("prices = [[1, false]]", "arrivals[0] sum to 5"),
        ("", "missing key `prices` or `bargaining`"),
        (&format!("{game}sellers = [1, 10]"), "market:7: bargaining.sellers[1]: is 10.0"),
        (&format!("{game}sellers = [1]"), "market:7: bargaining.sellers: has length 1"),
    ] {
        let error = price(&format!("rates = [4, 6]\narrivals = [5]\n{rest}"), &[]).refusal();
        assert!(error.contains(message), "{error}");
    }
    let full = price("rates = [4]\narrivals = [4]\nprices = [[1]]", &[]).refusal();
    assert!(full.contains("arrivals sum to 4, but must be below"), "{full}");
    assert!(price(&case("tiny"), &["--scheme", "best"]).refusal().contains("fill-random"));
    assert!(price(&case("tiny"), &["--gap", "-1"]).refusal().contains("--gap is -1"));
}

#[test]
fn price_takes_a_computer_that_is_down_a_free_one_and_an_idle_server() {
    let market = "rates = [0, 6, 4]\narrivals = [3, 0]\nprices = [[1, 0, 2], [1, 5, 1]]";
    let found = price(market, &["--format", "json"]).json();
    assert_eq!(found["fractions"], serde_json::json!([[0.0, 1.0, 0.0], [0.0, 0.0, 1.0]]));
    assert!(found["cost"] == 0.0 && found["response_times"][0].is_null());
    let text = price(market, &[]).success();
    assert!(!text.contains("NaN") && !text.contains("inf"), "{text}");
}

#[test]
fn reproduce_draws_four_figures_and_finds_the_two_errata() {
    let folder = tempfile::tempdir().unwrap();
    let out = folder.path().to_str().unwrap();
    let found =
        gridweave(["reproduce", "pricing", "--quick", "--format", "json", "--out", out]).json();
    let holds = |words: &str| {
        let mut claims = found["claims"].as_array().unwrap().iter();
        claims.find(|claim| claim["claim"].as_str().unwrap().contains(words)).unwrap()["holds"]
            == true
    };
    assert!(holds("Cost rises") && holds("reach an equilibrium") && holds("more of the work"));
    assert!(!holds("printed water-filling") && !holds("gives the optimum"));
    assert!(!holds("Scheme 1 as printed") && holds("with the plain cap"));
    assert!(holds("With the schedulers, cost rises"));
    assert_eq!(found["quick"], true);
    let figures: Vec<_> =
        std::fs::read_dir(out).unwrap().map(|file| file.unwrap().path()).collect();
    assert_eq!(figures.len(), 4);
    for figure in figures {
        let svg = std::fs::read_to_string(figure).unwrap();
        assert!(svg.contains("gosp") && svg.contains("A quick run of Gridweave, after Sonkusale"));
    }
}
