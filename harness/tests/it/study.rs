//! `study` and `tune`.

use serde_json::Value;

use crate::support::Folder;

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is no number"))
}

#[test]
fn a_study_has_every_part_and_its_equivalent_cores_give_its_wait() {
    let folder = Folder::with(&[]);
    let command = "study hot-spot --scheduler weave --seeds 2 --out s --format json";
    let study = folder.gridweave(command).json();
    assert!(study["deployable"]["settings"].is_string() && study["losers"]["sites"].is_array());
    assert!(study["assumptions"].to_string().contains("33% of jobs may move"));
    let load =
        study["what_if"].as_array().unwrap().iter().filter(|step| step["question"] == "load");
    assert_eq!(load.clone().count(), 3);
    for step in load {
        let flags = format!("--load-factor {} --seeds 2 --format json", step["factor"]);
        let alone = folder.gridweave(&format!("compare s/studied.toml --scheduler local {flags}"));
        assert_eq!(
            number(&step["alone_wait_s"]),
            number(&alone.json()["ranking"][0]["wait_s"]["mean"])
        );
    }

    let sites = study["equivalent_sites"].as_array().unwrap();
    let sizes = sites.iter().map(|site| number(&site["cores"]) + number(&site["extra_cores"]));
    let mut sizes = sizes.map(|cores| cores as u32);
    let mut today: toml::Table = folder.read("s/options/today.toml").parse().unwrap();
    for site in today["site"].as_array_mut().unwrap() {
        let count = site.get("count").and_then(toml::Value::as_integer);
        let own = Vec::from_iter(sizes.by_ref().take(count.unwrap_or(1) as usize));
        site["cores"] = if count.is_some() { own.into() } else { own[0].into() };
    }
    std::fs::write(folder.0.path().join("s/more.toml"), today.to_string()).unwrap();
    let more =
        folder.gridweave("compare s/more.toml --scheduler local --seeds 2 --format json").json();
    let wait_s = |row: &Value| number(&row["wait_s"]["mean"]);
    assert!(wait_s(&more["ranking"][0]) <= wait_s(&study["recommendation"]));
    let extra = sites.iter().map(|site| number(&site["extra_cores"]));
    assert_eq!(extra.sum::<f64>(), number(&study["equivalent_cores"]));

    let again = folder.gridweave(command);
    assert!(again.stderr.contains("resuming"), "{}", again.stderr);
    assert_eq!(again.json(), study);
}

#[test]
fn tuning_judges_on_other_periods_and_gives_the_same_from_shards() {
    let folder = Folder::with(&[]);
    let command = "tune hot-spot --set random-k.k=1 --vary random-k.k=1..4 --seeds 2 --format json";
    let tuned = folder.gridweave(command).json();
    let periods =
        |part: &str| Vec::from_iter(tuned[part]["periods"].as_array().unwrap().iter().map(number));
    assert!(periods("tuned_on").last() < periods("held_out").first());
    assert!(number(&tuned["best"]["random-k.k"]) > 1.0);
    assert!(number(&tuned["held_out"]["value"]) < number(&tuned["held_out"]["start_value"]));

    for shard in ["0/2", "1/2"] {
        folder.gridweave(&format!("{command} --out t --shard {shard}")).success();
    }
    assert_eq!(folder.gridweave(&format!("{command} --out t")).json(), tuned);
    assert!(folder.gridweave("tune hot-spot --vary random-k.kk=1..4").refusal().contains("`k`"));
}
