//! A cluster and its jobs in a scenario's own keys.

use std::collections::BTreeSet;

use gridweave_core::{Discipline, Memory, Role, Span};
use gridweave_harness::scenario::{Generator, Scenario};
use serde_json::json;

use super::{cluster, jobs, open, site};
use crate::support::Folder;

const CONF: [(&str, &str); 2] = [
    (
        "c/slurm.conf",
        "NodeName=n[1-4] CPUs=8\nPartitionName=p Nodes=n[3-4]\nPartitionName=q Nodes=ALL\nLicenses=sim:2\n\
         SchedulerParameters=bf_interval=5,bf_window=60\nPriorityWeightAge=7\nPriorityWeightJobSize=9",
    ),
    ("c/events.txt", "NodeName|TimeStart|TimeEnd\nn[1-2]|2024-03-01T01:00:00|2024-03-01T02:00:00"),
];

#[test]
fn keys_beside_a_folder_override_it() {
    let keys = "cluster = 'c'\nqueue = 'easy'\npasses = { bf_interval = '1m' }\n\
        priority = { type = 'multifactor', age = 0 }\n[[license]]\nname = 'sim'\nseats = 9";
    let scenario = open(keys, &CONF).unwrap();
    let (site, own) = (site(&scenario), cluster(&scenario));
    assert_eq!((site.cores.0, site.queue), (32, Discipline::Easy));
    let weights = &site.own_policy(Role::Priority).unwrap().parameters;
    assert_eq!([&weights["age"], &weights["size"]], [0.0, 9.0]);
    assert_eq!([own.passes.bf_interval, own.passes.bf_window], [1, 60].map(Span::from_mins));
    assert_eq!(own.licenses["sim"], 9);

    let pool = cluster(&open("cluster = 'c'\ncores = 20", &CONF).unwrap());
    assert_eq!((pool.nodes.len(), pool.outages[0].cores), (0, Some(16)));
    let fewer = cluster(&open("cluster = 'c'\nnodes = [{ count = 3, cores = 2 }]", &CONF).unwrap());
    assert_eq!(fewer.partitions[0].nodes, ["n3"]);
}

#[test]
fn a_calendar_takes_dates_and_offsets() {
    let keys = "cores = 8\noutage = [\n\
        { at = 2024-03-01T06:00:00, until = '2024-03-01T09:00:00+01:00', cores = 2 },\n\
        { at = '2024-02-28', duration = '3d' },\n{ at = '2024-01-01', duration = '1d' },\n\
        { at = 7200, until = '3h', drains = true }]";
    let outages = json!([
        { "at": "6h", "duration": "2h", "cores": 2 },
        { "duration": "1d" },
        { "at": "2h", "duration": "1h", "drains": true },
    ]);
    assert_eq!(json!(cluster(&open(keys, &[]).unwrap()).outages), outages);
}

#[test]
fn a_site_that_is_written_out_reads_back_the_same() {
    let folder = Folder::with(&[&CONF[..], &[("log.csv", super::LOG)]].concat());
    folder.gridweave("init log.csv --cluster c --timezone Europe/Prague --out s.toml").success();
    assert!(folder.read("s.toml").contains("at = \"2024-03-01T01:00:00+01:00\""));
    let written = Scenario::open(folder.0.path().join("s.toml")).unwrap();
    let read = open("cluster = 'c'", &CONF).unwrap();
    // The log's midnight comes an hour earlier in Prague.
    let mut in_prague = cluster(&read);
    // No job needs the folder to excuse it.
    in_prague.recorded = None;
    in_prague.passes.unix_zero = in_prague.passes.unix_zero - Span::from_hours(1);
    assert_eq!(cluster(&written), in_prague);
    let built = Scenario::builder().site(site(&written)).generator(Generator::poisson()).build();
    assert_eq!(site(&built.unwrap()), site(&written));
}

#[test]
fn a_logged_job_is_excused_from_its_folder_but_not_from_a_what_if() {
    let conf = "NodeName=n[1-2] CPUs=4\nPartitionName=p Nodes=ALL MaxTime=10";
    let log = "id,submit,runtime,cores\nlong,0,900,4\nwide,0,60,9\nusual,0,60,1\n";
    let what_if = "[[workload]]\ntrace = 'log.csv'\n[[site]]\nname = 'a'\ncluster = 'c'\nper_user = { cores = 4 }";
    let folder =
        Folder::with(&[("c/slurm.conf", conf), ("log.csv", log), ("what-if.toml", what_if)]);
    let completed = |args| {
        let rows = jobs(&folder, args)
            .into_iter()
            .filter(|row| row["final_state"] == "COMPLETED_SUCCESSFULLY");
        let mut ids = Vec::from_iter(rows.map(|row| row["job_id"].clone()));
        ids.sort();
        ids
    };
    assert_eq!(completed("--trace log.csv --cluster c"), ["long", "usual", "wide"]);
    assert_eq!(completed("what-if.toml"), ["long", "usual"]);
    folder.gridweave("init log.csv --cluster c --out s.toml").success();
    assert_eq!(completed("s.toml"), ["long", "usual", "wide"]);
    let written = Scenario::open(folder.0.path().join("s.toml")).unwrap();
    let said =
        Vec::from_iter(written.notes().iter().filter(|note| note.contains("would refuse 2 jobs")));
    let reasons = "job wide had more cores than the cluster has; job long had a longer time limit than is allowed";
    assert!(matches!(said[..], [once] if once.ends_with(reasons)), "{:?}", written.notes());
}

#[test]
fn a_warning_names_logged_jobs_that_the_calendar_may_hold_for_long() {
    let warns = |entry: &str| {
        let text = format!(
            "[[workload]]\ntrace = 'log.csv'\n[[site]]\nname = 'a'\ncluster = 'c'\n{entry}"
        );
        let log = "id,submit,runtime,cores\nwide,0,900,8\nsmall,0,60,1\n";
        let folder = Folder::with(&[
            ("c/slurm.conf", "NodeName=n[1-2] CPUs=4"),
            ("log.csv", log),
            ("s.toml", &text),
        ]);
        let scenario = Scenario::open(folder.0.path().join("s.toml")).unwrap();
        scenario.notes().iter().any(|note| note.contains("may hold job wide, which really ran"))
    };
    assert!(warns("outage = [{ at = 10, duration = '80d', nodes = 'n2' }]"));
    assert!(!warns("outage = [{ at = 10, duration = '1d', nodes = 'n2' }]"));
    assert!(warns(
        "reservation = [{ name = 'r', at = 10, duration = 10 }, { name = 'r', at = 500, duration = 10 }]"
    ));
}

#[test]
fn a_checkpoint_at_the_top_holds_for_each_site_that_has_none() {
    let text = "checkpoint = { every = 100 }\n[[job]]\nruntime = 1000\n[[site]]\nname = 'a'\nnodes = [{ cores = 1 }]\n\
        outage = [{ at = 250, duration = 50 }]";
    let row =
        |own| jobs(&Folder::with(&[("s.toml", &format!("{text}\n{own}"))]), "s.toml").remove(0);
    let seconds = |own, column: &str| row(own)[column].parse::<f64>().unwrap();
    assert_eq!(seconds("", "execution_time"), 800.0);
    assert_eq!(seconds("", "waiting_time"), seconds("", "starting_time") - 200.0);
    assert_eq!(seconds("checkpoint = {}", "execution_time"), 750.0);
}

#[test]
fn jobs_wait_for_memory_gpus_seats_and_each_other() {
    let text = "license = [{ name = 'sim', seats = 2 }]\njob = [\n\
        { id = 'a', runtime = 100, memory = '6G', gpus = 1, licenses = 'sim:2' },\n\
        { id = 'memory', runtime = 10, cores = 2, memory = { per_core = '2G' }, features = ['big'] },\n\
        { id = 'gpu', runtime = 10, gpus = 1 },\n\
        { id = 'seat', runtime = 10, licenses = { sim = 1 } },\n\
        { id = 'next', runtime = 10, after = ['afterany:gpu', 'a'] },\n\
        { id = 'held', runtime = 10, not_before = 500 },\n\
        { id = 't1', runtime = 30, array = 't', throttle = 1 },\n\
        { id = 't2', runtime = 30, array = 't', throttle = 1 }]\n\
        [[site]]\nname = 'a'\nnodes = [{ cores = 8, memory = '8G', gpus = 1, tags = ['big'] }]";
    let rows = jobs(&Folder::with(&[("s.toml", text)]), "s.toml");
    let start = |id| {
        rows.iter().find(|row| row["job_id"] == id).unwrap()["starting_time"]
            .parse::<f64>()
            .unwrap()
    };
    let starts = ["a", "memory", "gpu", "seat", "next", "held", "t1", "t2"].map(start);
    assert_eq!(starts, [0.0, 100.0, 100.0, 100.0, 110.0, 500.0, 0.0, 30.0]);
}

#[test]
fn a_mistake_is_named_by_line_and_key() {
    let job = |keys| format!("cores = 1\n[[job]]\nruntime = 1\n{keys}");
    for (keys, message) in [
        (
            "nodes = [{ cores = 2 }]\npartition = [{ name = 'p', nodes = 'n[1-2]' }]".into(),
            "5: site[0].partition[0].nodes: the site has no node `n2`",
        ),
        (
            "cores = 3\nnodes = [{ cores = 2 }]".into(),
            "4: site[0].cores: is 3, but the nodes have 2",
        ),
        (
            "nodes = [{ cores = 2, memory = 64 }]".into(),
            "4: site[0].nodes[0].memory: \"64\" is no size",
        ),
        (
            "nodes = [{ cores = 2, count = 3, names = 'x[1-2]' }]".into(),
            "4: site[0].nodes[0].names: has 2",
        ),
        (
            "cores = 1\npasses = { bf_interval = 0 }".into(),
            "5: site[0].passes.bf_interval: must be from",
        ),
        (
            "cores = 1\npriority = 'shortest'".into(),
            "5: site[0].priority: unknown priority `shortest`: did you",
        ),
        (
            "cores = 1\npriority = { type = 'multifactor', age = -1 }".into(),
            "5: site[0].priority.age: must",
        ),
        (
            "cores = 1\noutage = [{ at = '2h', until = '1h' }]".into(),
            "5: site[0].outage[0].until: must end",
        ),
        ("cluster = 'gone'".into(), "4: site[0].cluster: gone is no folder"),
        (job("after = 'x'"), "7: job[0].after: no [[job]] has the id `x`"),
        (job("after = 2\n[[job]]\nruntime = 1\nafter = 1"), "7: job[0].after: is part of a cycle"),
        (job("throttle = 2"), "7: job[0].throttle: needs `array`"),
    ] {
        let error = open(&keys, &[]).unwrap_err();
        assert!(error.starts_with(&format!("s.toml:{message}")), "{error}");
    }
}

#[test]
fn a_generator_draws_requests_and_keeps_its_jobs() {
    let world = |keys: &str| {
        let text = format!("[[workload]]\ngenerator = 'realistic'\njobs = 2000\nburst = 1\n{keys}");
        Scenario::parse(&text).unwrap().world(1).unwrap()
    };
    let plain = world("");
    let asking = world(
        "gpus = [0, 0, 0, 2]\nmemory = { per_core = '1G' }\nnodes = 2\naccounts = ['x', 'y']",
    );
    let mut accounts = BTreeSet::new();
    for (before, job) in plain.jobs().zip(asking.jobs()) {
        assert_eq!((before.submit(), before.cores()), (job.submit(), job.cores()));
        assert_eq!(job.request().nodes, Some(job.cores().0.min(2)));
        assert_eq!(job.request().memory, Some(Memory::PerCore("1G".parse().unwrap())));
        accounts.insert((job.user(), job.request().account.clone()));
    }
    // Four sites of ten users, each in one account.
    assert_eq!(accounts.len(), 40);
    // A binomial count: 500, with a standard deviation of 19.
    assert!((440..560).contains(&asking.jobs().filter(|job| job.request().gpus == 2).count()));
}

#[test]
fn what_jobs_ask_for_is_in_the_fingerprint_and_their_names_are_not() {
    let fingerprint = |site: &str, job: &str| {
        let text = format!("site = [{{ name = 'a', {site} }}]\njob = [{{ runtime = 1, {job} }}]");
        let folder = Folder::with(&[("s.toml", &text)]);
        folder.gridweave("compare s.toml --scheduler local --shard 0/1 --out out").success();
        let shard: serde_json::Value =
            serde_json::from_str(&folder.read("out/shard-0-of-1.json")).unwrap();
        shard["design"]["fingerprint"].as_str().unwrap().to_owned()
    };
    for site in ["cores = 1", "nodes = [{ cores = 1 }]"] {
        assert_ne!(fingerprint(site, "qos = 'x'"), fingerprint(site, "qos = 'y'"));
        assert_eq!(fingerprint(site, "id = 'x'"), fingerprint(site, "id = 'y'"));
    }
}
