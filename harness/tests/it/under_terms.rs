//! What the papers' schedulers and `weave` gain on the built-in scenarios, under the bench's terms.

use std::fs;

use serde_json::Value;

use crate::support::Folder;

const PAPERS: &str = "nash,gosp,optimal,fill-first,fill-random,lending,casp,deadline-chain";

fn ranking(scenario: &str, terms: &str) -> Vec<Value> {
    let read = |path: String| fs::read_to_string(format!("{}/{path}", env!("CARGO_MANIFEST_DIR")));
    let text = read(format!("scenarios/{scenario}.toml")).unwrap()
        + &read(format!("../bench/terms/{terms}.toml")).unwrap();
    let command =
        format!("compare s.toml --scheduler local,weave,{PAPERS} --seeds 1 --format json");
    let results = Folder::with(&[("s.toml", &text)]).gridweave(&command).json();
    results["ranking"].as_array().unwrap().clone()
}

fn all_gain(scenario: &str) {
    for terms in ["free", "cap", "tight"] {
        let (alone, others): (Vec<_>, Vec<_>) = ranking(scenario, terms)
            .into_iter()
            .partition(|row| row["policies"]["scheduler"] == "local");
        let wait = |row: &Value| row["wait_s"]["mean"].as_f64().unwrap();
        assert!(others.len() > PAPERS.split(',').count());
        for row in &others {
            let ratio = wait(row) / wait(&alone[0]);
            assert!(ratio <= 0.95, "{} under {terms} terms: {ratio:.2}", row["name"]);
        }
        let weave = others.iter().find(|row| row["policies"]["scheduler"] == "weave").unwrap();
        for site in weave["sites"].as_array().unwrap() {
            let [shared, alone] =
                ["wait_s", "wait_alone_s"].map(|key| site[key].as_f64().unwrap_or(0.0));
            assert!(shared <= f64::max(1.05 * alone, alone + 30.0), "under {terms} terms: {site}");
        }
    }
}

macro_rules! scenarios {
    ($($name:ident),*) => {
        $(
            #[test]
            fn $name() {
                all_gain(&stringify!($name).replace('_', "-"));
            }
        )*
    };
}

// In `lock-heavy` and `arbiter-down` jobs wait for locks and not for cores, so no scheduler can help.
scenarios!(default, balanced, hot_spot, follow_the_sun, priced, dishonest, crashes, all_five);
