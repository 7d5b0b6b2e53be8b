//! What a scenario's keys mean.

use gridweave_core::{Cores, Discipline, Fault, Policies, Site, SiteId, Span, Time};
use gridweave_harness::scenario::{Generator, Scenario};
use serde_json::{Value, json};

use super::Folder;

pub(super) const EVERYTHING: &str = r#"
format = 1
seed = 18446744073709551615
queue = "fcfs"
load_factor = 2
warm_up = "20m"
resubmit_limit = 1

[scheduler]
type = "least-wait"

[discovery]
type = "random-k"
k = 1

[mutex]
type = "ricart-agrawala"

[network]
latency = "30ms"
jitter = "5ms"
detection = 2
link = [{ between = ["west", "east"], latency = "90ms" }]

[[site]]
name = "west"
cores = 4
speed = 1.5
price = 0.25
organization = "physics"
utc_offset = -8
queue = "conservative"
tags = ["linux"]
attributes = { memory = 256 }
availability = [1, 1, 1, 1, 1, 1, 1, 1, 0.5, 0.5, 0.5, 0.5, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1]
free_rider = true

[[site]]
name = "east"
count = 3
cores = [2, 8]

[[workload]]
generator = "realistic"
site = "east"
jobs = 60
start = "10m"
load = 0.9
runtime = "10m"
lock_share = 0.4
services = ["render", "search"]

[[job]]
site = "west"
submit = "2h"
runtime = "1h"
estimate = "90m"
deadline = "5h"
cores = 3
user = "ada"
service = "render"
tags = ["linux"]
locks = ["tape", "lock-1"]

[[fault]]
crash = "east-2"
at = "15m"
duration = "5m"
every = "1h"
times = 2

[[fault]]
partition = ["west", "east-1"]
at = "30m"
duration = "10m"

[[fault]]
dishonest = "east-3"
overstates = true
failure_rate = 0.5
"#;

fn minutes(count: u64) -> Time {
    Time::ZERO + Span::from_mins(count)
}

#[test]
fn every_key_reaches_the_world() {
    let scenario = Scenario::parse(EVERYTHING).unwrap();
    let world = scenario.world(1).unwrap();
    let [west, first, second, third] = [0, 1, 2, 3].map(SiteId::new);

    let mut site = Site::new("west", 4);
    (site.speed, site.price, site.utc_offset, site.free_rider) = (1.5, 0.25, -8.0, true);
    (site.organization, site.queue) = ("physics".into(), Discipline::Conservative);
    (site.tags, site.attributes) = (["linux".into()].into(), [("memory".into(), 256.0)].into());
    site.availability =
        (0..24).map(|hour| if (8..12).contains(&hour) { 0.5 } else { 1.0 }).collect();
    assert_eq!(world.site(west), &site);
    let group = world.sites()[1..].iter().map(|site| (&*site.name, site.cores.0, site.queue));
    let fcfs = Discipline::Fcfs;
    assert_eq!(
        Vec::from_iter(group),
        [("east-1", 2, fcfs), ("east-2", 8, fcfs), ("east-3", 2, fcfs)]
    );

    let network = world.network();
    assert_eq!(network.latency_between(third, west), Span::from_millis(90));
    assert_eq!(network.latency_between(first, second), Span::from_millis(30));
    assert_eq!((network.jitter, network.detection), (Span::from_millis(5), Span::from_secs(2)));
    let faults = [
        Fault::dishonest(third, true, 0.5),
        Fault::crash(second, minutes(15), Span::from_mins(5)),
        Fault::partition([west, first], minutes(30), Span::from_mins(10)),
        Fault::crash(second, minutes(75), Span::from_mins(5)),
    ];
    assert_eq!(world.faults(), faults);

    // The load factor halves submit times and the warm-up, but not the three hours to the deadline.
    let job = world.job_spec(world.jobs().find(|job| job.home() == west).unwrap().id());
    assert_eq!((job.submit, job.deadline, job.cores), (minutes(60), Some(minutes(240)), Cores(3)));
    assert_eq!((job.runtime, job.estimate), (Span::from_mins(60), Span::from_mins(90)));
    assert_eq!((job.user, job.service), (Some("ada"), Some("render")));
    assert_eq!((job.tags, job.locks), (vec!["linux"], vec!["tape", "lock-1"]));
    assert_eq!((world.warm_up(), world.resubmit_limit(), world.jobs().len()), (minutes(15), 1, 61));

    assert_eq!(scenario.seed(), u64::MAX);
    let policies = scenario.own_policies().unwrap();
    assert_eq!(policies.to_string(), "least-wait + random-k(k=1) + ricart-agrawala");
}

#[test]
fn other_spellings_give_the_same_run() {
    let run = |text: &str| {
        let scenario = Scenario::parse(text).unwrap();
        scenario.run(&scenario.own_policies().unwrap()).unwrap()
    };
    let mut typed = EVERYTHING.to_owned();
    for (proper, other) in [
        ("load_factor = 2", "Load-Factor = \"2\""),
        ("[[site]]", "[[Site]]"),
        ("\"fcfs\"", "\"FCFS\""),
        ("type = \"random-k\"\nk = 1", "K = \"1\"\nType = \"Random_K\""),
        ("\"realistic\"", "\"Realistic\""),
        ("[2, 8]", "[\"2\", 8.0]"),
        ("free_rider = true", "freeRider = \"True\""),
        ("\"20m\"", "00:20:00"),
        ("\"10m\"", "\"10 Minutes\""),
        ("\"90m\"", "\"PT1H30M\""),
    ] {
        assert!(typed.contains(proper), "{proper}");
        typed = typed.replace(proper, other);
    }
    assert_eq!(run(&typed), run(EVERYTHING));
}

#[test]
fn names_of_the_users_own_are_not_respelled() {
    let text = "site = [{name = '007', cores = 1, tags = ['FCFS'], attributes = {Cores = '2'}}]\n\
                job = [{runtime = 1}]";
    let world = Scenario::parse(text).unwrap().world(1).unwrap();
    let site = &world.sites()[0];
    assert_eq!(
        (&*site.name, site.tags.contains("FCFS"), site.attributes["Cores"]),
        ("007", true, 2.0)
    );
}

#[test]
fn a_scenario_built_in_code_is_that_of_the_file() {
    let mut generator = Generator::realistic();
    generator.jobs = Some(50);
    let built = Scenario::builder().site(Site::new("a", 8)).generator(generator).seed(7).build();
    let text = "seed = 7\nsite = [{name = 'a', cores = 8}]\nworkload = [{generator = 'realistic', jobs = 50}]";
    let [built, read] = [built, Scenario::parse(text)]
        .map(|scenario| scenario.unwrap().run(&Policies::default()).unwrap());
    assert_eq!((built.seed, built.jobs.submitted), (7, 50));
    assert_eq!(built, read);
}

#[test]
fn flags_override_the_file_and_its_parameters_stay_with_its_policy() {
    let folder = Folder::with(&[("s.toml", EVERYTHING)]);
    let run = |flags: &str| folder.gridweave(&format!("run s.toml --format json {flags}")).json();
    assert_eq!(run("--discovery random-k")["parameters"]["discovery"], json!({"k": 1}));
    let changed = run("--seed 3 --load-factor 0.5 --set discovery.k=2 --mutex central");
    assert_eq!((&changed["seed"], &changed["load_factor"]), (&json!(3), &json!(0.5)));
    assert_eq!(changed["parameters"]["discovery"], json!({"k": 2}));
    assert_eq!(changed["policies"]["mutex"], "central");
    assert_eq!(run("--discovery directory")["parameters"]["discovery"]["k"], Value::Null);
}

#[test]
fn sites_are_sized_by_header_then_peak_then_load() {
    // Two jobs of 3 and 4 cores overlap, and a third starts as the first ends.
    let swf = |waits: [i32; 3]| {
        let jobs = [(0, 100, 3), (50, 100, 4), (100, 50, 2)].into_iter().zip(waits).zip(1..);
        let row = |(((submit, runtime, cores), wait), id): (((i32, i32, i32), i32), i32)| {
            format!(
                "{id} {submit} {wait} {runtime} {cores} -1 -1 {cores} -1 -1 1 1 1 1 1 -1 -1 -1\n"
            )
        };
        jobs.map(row).collect::<String>()
    };
    let folder = Folder::with(&[
        ("logs/header.swf", &format!("; MaxProcs: 64\n{}", swf([0; 3]))),
        ("logs/peak.swf", &swf([0; 3])),
        ("logs/load.swf", &swf([-1; 3])),
        (
            "logs/s.toml",
            "workload = [{trace = 'header.swf'}, {trace = 'peak.swf'}, {trace = 'load.swf'}]",
        ),
    ]);
    let finished = folder.gridweave("run logs/s.toml --format json");
    assert!(finished.stderr.contains("sized site peak by recorded peak use: 7 cores"));
    let results = finished.json();
    let sites = results["sites"].as_array().unwrap().iter();
    let sizes: Vec<_> = sites.map(|site| json!([site["name"], site["cores"]])).collect();
    // 800 core-seconds in 100 s at 70% take 11.4 cores.
    assert_eq!(sizes, [json!(["header", 64]), json!(["peak", 7]), json!(["load", 12])]);
}

#[test]
fn a_warm_up_that_leaves_no_job_to_measure_is_refused() {
    for command in ["run", "compare"] {
        let refusal = crate::support::gridweave([command, "--warm-up", "1000d"]).refusal();
        assert!(refusal.contains("none would be measured"), "{refusal}");
    }
}
