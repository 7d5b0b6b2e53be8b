//! `run --causes`, and the keys of elastic sites and of power.

use serde_json::json;

use crate::support::Folder;

/// Ann's second job waits 90 s for her limit, and Bob's waits 80 s for room.
const LIMITED: &str = r#"
site = [{ name = "a", cores = 8, per_user = { jobs = 1 } }]
job = [
    { submit = 0, runtime = 100, cores = 4, user = "ann" },
    { submit = 10, runtime = 10, cores = 1, user = "ann" },
    { submit = 20, runtime = 10, cores = 6, user = "=bob" },
]
"#;

#[test]
fn a_run_gives_its_causes_for_all_jobs_for_each_group_and_for_one_job() {
    let folder = Folder::with(&[("a.toml", LIMITED)]);
    let run = folder.gridweave("run a.toml --causes --format json").json();
    let causes = |limit: f64, capacity: f64| json!({ "held": 0.0, "locks": 0.0, "limit": limit, "outage": 0.0, "capacity": capacity, "order": 0.0, "sharing": 0.0 });
    assert_eq!(run["wait_causes_s"], causes(30.0, 80.0 / 3.0));
    assert_eq!(run["wait_causes_by"]["user"][1]["wait_causes_s"], causes(45.0, 0.0));
    assert_eq!(run["wait_causes_by"]["width"][0]["wait_causes_s"], causes(90.0, 0.0));
    let story = folder.gridweave("run a.toml --explain 3 --format json").json();
    assert_eq!(story["story"]["wait_causes_s"], causes(0.0, 80.0));
    assert!(folder.gridweave("run a.toml --format json").json().get("wait_causes_s").is_none());
    let rows = folder.gridweave("run a.toml --causes --format csv").success();
    assert!(rows.contains("user,'=bob,,1,80"), "{rows}");
    crate::support::snapshot("causes", &folder.gridweave("run a.toml --causes").success());
}

#[test]
fn an_elastic_site_has_a_bill_and_power_must_make_sense() {
    let text = r#"
        job = [{ runtime = "1h", cores = 4 }]
        [[site]]
        name = "cloud"
        cores = 100
        price = 0.5
        elastic = { boot = "5m", idle = "10m" }
        power = { idle = 2, busy = 10 }"#;
    let folder = Folder::with(&[("a.toml", text), ("b.toml", &text.replace("= 10 }", "= -1 }"))]);
    let site = &folder.gridweave("run a.toml --format json").json()["sites"][0];
    assert_eq!(
        json!([site["rented_core_h"], site["bill"], site["energy_kwh"]]),
        json!([5.0, 2.5, 0.042])
    );
    assert!(folder.gridweave("run b.toml").refusal().contains("`busy`"));
}
