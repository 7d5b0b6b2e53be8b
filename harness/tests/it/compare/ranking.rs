//! References, statistics and verdicts, against figures worked out by hand.

use serde_json::json;

use super::{Lab, list, names, number, row};

/// Two jobs of 100 s meet at `busy`, while `idle` has nothing to do until one of its own comes.
fn two_sites(own_job_at: u32) -> String {
    format!(
        r#"
        site = [{{ name = "busy", cores = 1 }}, {{ name = "idle", cores = 1 }}]
        network = {{ latency = 0 }}
        job = [
            {{ site = "busy", submit = 0, runtime = 100 }},
            {{ site = "busy", submit = 10, runtime = 100 }},
            {{ site = "idle", submit = {own_job_at}, runtime = 100 }},
        ]"#
    )
}

#[test]
fn the_references_are_each_site_alone_and_all_cores_pooled() {
    let lab = Lab::new();
    lab.write("two.toml", &two_sites(500));
    let results = lab.json("compare two.toml --scheduler least-wait");
    // Alone, the second job waits 90 s. With a second core, none waits.
    assert_eq!(row(&results, "alone")["wait_s"]["mean"], 30.0);
    assert_eq!(row(&results, "pooled")["wait_s"]["mean"], 0.0);
    let best = &results["ranking"][0];
    assert_eq!(best["difference"], json!({"mean": -30.0, "ci95": null}));
    assert_eq!(best["share_of_pooling"], 1.0);
    let [busy, idle] = list(&best["sites"]) else { panic!("there are two sites") };
    assert_eq!([&busy["wait_alone_s"], &busy["wait_s"]], [45.0, 0.0]);
    assert_eq!([&busy["borrowed_core_s"], &idle["lent_core_s"]], [100.0, 100.0]);
    assert_eq!([&busy["verdict"], &idle["verdict"]], ["gains", "same"]);
}

#[test]
fn a_site_that_waits_for_a_guest_is_told_that_it_loses() {
    let lab = Lab::new();
    lab.write("two.toml", &two_sites(20));
    // The guest holds `idle` until 110 s, so its own job starts at `busy` at 100 s.
    let screen = lab.run("compare two.toml --scheduler least-wait").success();
    assert!(screen.contains("gains: waits 45.0 s less"), "{screen}");
    assert!(screen.contains("loses: waits 80.0 s longer"), "{screen}");
    assert!(screen.contains("Of 2 sites, 1 gains and 1 loses."), "{screen}");
}

/// The second job fits only `big`, which is busy for 1,000 s.
const WIDE: &str = r#"
    site = [{ name = "small", cores = 1 }, { name = "big", cores = 4 }]
    network = { latency = 0 }
    job = [
        { site = "big", runtime = 1000, cores = 4 },
        { site = "small", submit = 1, runtime = 10, cores = 4 },
    ]"#;

#[test]
fn rejecting_the_hard_jobs_does_not_raise_a_rank() {
    let lab = Lab::new();
    lab.write("wide.toml", WIDE);
    for measure in ["wait", "p99", "slowdown", "cost"] {
        let results = lab
            .json(&format!("compare wide.toml --scheduler local,least-wait --rank-by {measure}"));
        assert_eq!(names(&results), ["least-wait + directory", "local"], "{measure}");
        let [best, local] = list(&results["ranking"]) else { panic!("there are two rows") };
        assert_eq!([&local["wait_s"]["mean"], &local["undone"]["mean"]], [0.0, 1.0]);
        assert_eq!(local["rank"], 2);
        assert_eq!([&best["wait_s"]["mean"], &best["same_jobs"]["wait_s"]["mean"]], [499.5, 0.0]);
        assert_eq!(best["extra_jobs"], json!({"completed": 1.0, "wait_s": 999.0}));
    }
}

#[test]
fn a_job_that_no_home_could_run_does_not_excuse_a_long_wait() {
    let lab = Lab::new();
    // Taking turns sends one of the short jobs behind the long one. At home neither waits.
    let short = |at| format!("{{ site = 'small', submit = {at}, runtime = 10 }},");
    lab.write("wide.toml", &WIDE.replace("    ]", &format!("{}{}]", short(100), short(200))));
    let results = lab.json("compare wide.toml --scheduler round-robin,local,least-wait");
    assert_eq!(names(&results), ["least-wait + directory", "local", "round-robin + directory"]);
    assert_eq!(row(&results, "local")["demoted"], false);
    assert_eq!(row(&results, "round-robin + directory")["front"], false);
}

#[test]
fn leaving_more_jobs_undone_than_going_alone_never_wins() {
    let lab = Lab::new();
    lab.write("drop.toml", &include_str!("drop-wins.toml").replace("1000", "200"));
    for (seeds, schedulers) in [(1, "local,"), (2, "local,"), (3, "local,"), (2, "")] {
        let line = format!("compare drop.toml --seeds {seeds} --scheduler {schedulers}least-wait");
        let results = lab.json(&line);
        let careless = row(&results, "least-wait + directory");
        assert!(number(&careless["undone"]["mean"]) > 0.0);
        assert_eq!((&careless["rank"], &careless["demoted"]), (&json!(2), &json!(true)), "{line}");
        assert!(list(&careless["sites"]).iter().all(|site| site["verdict"] != "gains"), "{line}");
        let answer = results["answers"][0].as_str().unwrap();
        assert!(answer.starts_with(if schedulers.is_empty() { "Going alone" } else { "local" }));
    }
}

#[test]
fn the_measures_for_a_site_are_its_wait_and_its_loss() {
    let lab = Lab::new();
    lab.write("two.toml", &two_sites(20));
    let results = lab.json("compare two.toml --scheduler local,least-wait --rank-by site-loss");
    assert_eq!(names(&results), ["local", "least-wait + directory"]);
    let figures =
        |name| ["worst_site_wait_s", "site_loss_s"].map(|m| &row(&results, name)[m]["mean"]);
    assert_eq!(figures("local"), [45.0, 0.0]);
    assert_eq!(figures("least-wait + directory"), [80.0, 80.0]);
}

#[test]
fn a_row_that_draws_nothing_says_so_in_place_of_an_interval() {
    let lab = Lab::new();
    lab.write("two.toml", &two_sites(20));
    let screen = lab.run("compare two.toml --scheduler local --seeds 3").success();
    assert!(!screen.contains('±') && screen.contains("run only once"), "{screen}");
    let results = lab.json("compare two.toml --scheduler local,random --seeds 3");
    let decided = ["local", "random + directory"].map(|name| &row(&results, name)["seed_decides"]);
    assert_eq!(decided, ["nothing", "choices"]);
}

#[test]
fn intervals_and_paired_differences_follow_from_the_runs() {
    let line =
        "compare small.toml --scheduler random,least-wait --seeds 5 --seed 7 --baseline random";
    let results = Lab::new().json(line);
    assert_eq!(results["seeds"], json!([7, 8, 9, 10, 11]));
    let waits = |scheduler: &str| -> Vec<f64> {
        let runs =
            list(&results["runs"]).iter().filter(|run| run["policies"]["scheduler"] == scheduler);
        runs.map(|run| number(&run["wait_s"]["mean"])).collect()
    };
    let differences = waits("least-wait").iter().zip(waits("random")).map(|(a, b)| a - b).collect();
    let best = row(&results, "least-wait + directory");
    for (estimate, samples) in
        [(&best["wait_s"], waits("least-wait")), (&best["difference"], differences)]
    {
        let mean = samples.iter().sum::<f64>() / 5.0;
        let variance = samples.iter().map(|sample| (sample - mean).powi(2)).sum::<f64>() / 4.0;
        // Student's t for four degrees of freedom.
        let margin = 2.7764 * (variance / 5.0).sqrt();
        assert!(margin > 0.0);
        assert!((number(&estimate["mean"]) - mean).abs() < 1e-6, "{estimate}");
        assert!((number(&estimate["ci95"]) - margin).abs() < 1e-6, "{estimate}");
    }
}

#[test]
fn equal_results_share_a_rank() {
    let line =
        "compare small.toml --scheduler local,least-wait --mutex central,ricart-agrawala --seeds 4";
    let results = Lab::new().json(line);
    let ranks: Vec<_> = list(&results["ranking"]).iter().map(|row| &row["rank"]).collect();
    assert_eq!(ranks, [1, 1, 3, 3]);
    assert_eq!(results["ranking"][3]["versus_baseline"], "tie");
}

#[test]
fn the_measure_decides_the_order_and_the_front_keeps_both_ends() {
    let lab = Lab::new();
    let by = |measure| {
        lab.json(&format!("compare small.toml --scheduler local,least-wait --rank-by {measure}"))
    };
    assert_eq!(names(&by("wait")), ["least-wait + directory", "local"]);
    let results = by("messages");
    assert_eq!(names(&results), ["local", "least-wait + directory"]);
    assert!(
        list(&results["ranking"]).iter().all(|row| row["pareto"] == true && row["front"] == true)
    );
}

/// Most of these runs are copies: no job takes a lock, `local` asks no discovery policy, and only
/// `random-k` draws from the seed.
#[test]
fn every_run_is_what_the_run_command_gives() {
    let lab = Lab::new();
    lab.write("two.toml", &two_sites(20));
    let results = lab.json(
        "compare two.toml --scheduler local,least-wait --discovery directory,random-k \
         --mutex central,ricart-agrawala --seeds 3 --threads 1 --runs saved",
    );
    assert_eq!(list(&results["runs"]).len(), 24);
    assert!(lab.path("saved").read_dir().unwrap().count() <= 8);
    for run in list(&results["runs"]) {
        let flags = ["scheduler", "discovery", "mutex"]
            .map(|role| format!("--{role} {}", run["policies"][role].as_str().unwrap()));
        assert_eq!(
            *run,
            lab.json(&format!("run two.toml --seed {} {}", run["seed"], flags.join(" ")))
        );
    }
}

#[test]
fn the_folder_holds_what_is_printed() {
    let lab = Lab::new();
    let line = "compare small.toml --scheduler local,random --seeds 2";
    let json = lab.run(&format!("{line} --format json --out out")).success();
    assert_eq!(lab.read("out/results.json"), json);
    let csv = lab.run(&format!("{line} --format csv")).success();
    assert_eq!(lab.read("out/results.csv"), csv);

    let results: serde_json::Value = serde_json::from_str(&json).unwrap();
    let mut reader = csv::Reader::from_reader(csv.as_bytes());
    let records: Vec<std::collections::BTreeMap<String, String>> =
        reader.deserialize().map(Result::unwrap).collect();
    assert_eq!(records.len(), 4);
    for record in records {
        let wait = &row(&results, &record["name"])["wait_s"];
        assert_eq!(record["wait_s"], wait["mean"].to_string());
        assert_eq!(record["wait_s_ci95"], wait["ci95"].to_string());
    }
    let report = lab.read("out/report.html");
    assert!(report.contains(&format!("<h1>{}</h1>", results["answers"][0].as_str().unwrap())));
    assert!(report.contains(&format!("<pre>gridweave {line}</pre>")));
}
