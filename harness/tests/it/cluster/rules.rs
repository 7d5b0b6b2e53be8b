//! What Slurm's files say of threads, GPUs, billing, limits, sharing and repeats, as its manual pages define them.

use gridweave_core::{Cluster, Role, Span};
use gridweave_harness::scenario::Scenario;
use serde_json::{Value, json};

use super::{cluster, jobs, open, site};
use crate::support::Folder;

const NODE: &str = "NodeName=n1 CPUs=8 RealMemory=4096\n";

fn read(files: &[(&str, &str)]) -> Cluster {
    cluster(&open("cluster = '.'", files).unwrap())
}

/// Whether `whole` has each of the values of `part`.
#[track_caller]
fn assert_has(whole: Value, part: Value) {
    for (key, value) in part.as_object().unwrap() {
        assert_eq!(&whole[key], value, "{key} of {whole}");
    }
}

#[test]
fn a_nodes_cpus_and_threads_are_filled_in_and_corrected() {
    for (keys, cpus, threads) in [
        ("Sockets=2 CoresPerSocket=4 ThreadsPerCore=2", 16, 2),
        ("CPUs=16 ThreadsPerCore=4", 16, 4),
        ("CPUs=8 Sockets=2 CoresPerSocket=4 ThreadsPerCore=2", 8, 0),
        ("Procs=12 Boards=2 SocketsPerBoard=2 CoresPerSocket=4", 16, 0),
        ("CPUs=10 CoresPerSocket=4", 4, 0),
        ("Sockets=2 CoresPerSocket=4\nSelectTypeParameters=CR_Socket", 8, 4),
    ] {
        let node = &read(&[("slurm.conf", &format!("NodeName=n1 {keys}"))]).nodes[0];
        assert_eq!((node.cores.0, node.threads), (cpus, threads), "{keys}");
    }
}

#[test]
fn a_node_has_several_types_of_gpu_from_either_file() {
    let lines = "NodeName=a Gres=gpu:A100:3,gpu:2080ti\nNodeName=b Gres=gpu:4";
    let gres = "Name=gpu Type=a100 File=/dev/nvidia[0-2]\nNodeName=b Name=gpu Type=2080Ti File=/dev/nvidia3";
    for node in read(&[("slurm.conf", lines), ("gres.conf", gres)]).nodes {
        assert_has(json!(node), json!({ "gpus": 4, "gpu_types": { "2080ti": 1, "a100": 3 } }));
    }
}

#[test]
fn a_partition_has_its_weights_its_sharing_and_its_access() {
    let preempts =
        "PreemptType=preempt/partition_prio\nPreemptMode=SUSPEND,GANG\nMaxMemPerCPU=1024";
    for (keys, expected) in [
        (
            "TRESBillingWeights=\"CPU=0.5,Mem=0.25G,GRES/gpu:A100=8,license/x=2\"",
            json!({ "billing": { "cores": 0.5, "gpu_types": { "a100": 8.0 }, "memory": 0.25, "licenses": { "x": 2.0 } } }),
        ),
        ("TRESBillingWeights=mem=.125", json!({ "billing": { "memory": 128.0 } })),
        (
            "OverSubscribe=FORCE",
            json!({ "oversubscribe": { "force": 4 }, "max_memory_per_core": "1G" }),
        ),
        (
            "Shared=yes:2 ExclusiveUser=YES",
            json!({ "oversubscribe": { "yes": 2 }, "exclusive_user": true }),
        ),
        (
            "AllowAccounts=Lab,x DenyQos=low State=DOWN",
            json!({ "allow_accounts": ["lab", "x"], "restricted": true }),
        ),
        (
            "GraceTime=90 MaxTime=1-24:00:01",
            json!({ "grace_time": "1m 30s", "time_limit": "2d 1m", "preempt_mode": "suspend" }),
        ),
    ] {
        let lines = format!("{NODE}{preempts}\nPartitionName=p Nodes=ALL {keys}");
        let qos = ("qos.txt", "Name\nlow");
        assert_has(json!(read(&[("slurm.conf", &lines), qos]).partitions[0]), expected);
    }
}

#[test]
fn a_qos_has_its_flags_its_times_and_all_its_limits() {
    let lines = format!(
        "{NODE}PreemptType=preempt/qos\nPreemptMode=CANCEL\nAccountingStorageEnforce=limits"
    );
    let qos = "Name|Flags|GraceTime|PreemptExemptTime|LimitFactor|GrpTRESRunMins|MaxTRESPU|MaxJobsAccruePU|MaxNodes\n\
        long|OverPartQOS,PartitionTimeLimit|00:00:45|00:10:00|2.000000|cpu=6000000000,gres/gpu:T4=9|billing=7,node=2|5|3";
    let expected = json!({
        "over_partition_qos": true, "lifts_time_limit": true, "grace_time": "45s", "preempt_exempt_time": "10m",
        "limit_factor": 2.0, "total": { "running_minutes": { "cores": 6_000_000_000_u64, "gpu_types": { "t4": 9 } } },
        "per_user": { "nodes": 2, "billing": 7, "accruing": 5 }, "per_job": { "nodes": 3 },
    });
    assert_has(json!(read(&[("slurm.conf", &lines), ("qos.txt", qos)]).qos[0]), expected);
}

#[test]
fn a_table_that_a_spreadsheet_saved_reads_as_sacctmgr_printed_it() {
    let qos = |text| {
        read(&[
            ("slurm.conf", &format!("{NODE}AccountingStorageEnforce=limits")),
            ("qos.txt", text),
        ])
        .qos
    };
    let printed = qos("Name|GrpTRES|Flags\nnormal|cpu=4,node=1|");
    for text in [
        "Name,GrpTRES,Flags\nnormal,\"cpu=4,node=1\",\n,,",
        "```\nName;GrpTRES;Flags\nnormal;cpu=4,node=1;\n```",
        "Name\tGrpTRES\tFlags\nnormal\tcpu=4,node=1\t",
    ] {
        assert_eq!(qos(text), printed, "{text}");
    }
    assert_eq!(printed[0].total.cores, Some(4));
}

#[test]
fn priority_flags_and_weights_of_resources_reach_the_queue_order() {
    let lines = format!(
        "{NODE}PriorityWeightTRES=CPU=1000,Mem=200\nPriorityFlags=NO_FAIR_TREE,NO_NORMAL_QOS,MAX_TRES"
    );
    let scenario = open("cluster = '.'", &[("slurm.conf", &lines)]).unwrap();
    let expected = json!({ "resources": { "cores": 1000.0, "memory": 200.0 }, "fair_tree": false, "normalize_qos": false });
    assert_has(json!(site(&scenario).own_policy(Role::Priority)), expected);
    assert!(cluster(&scenario).bills_greatest);
}

#[test]
fn a_reservation_of_weekdays_repeats_back_over_the_log() {
    // The log begins on Friday, 1 March, and the export shows a Wednesday after it.
    let shown = "ReservationName=class StartTime=2024-04-03T00:00:00 EndTime=2024-04-03T02:00:00 Nodes=n1 Flags=WEEKDAY";
    let log = "submit,runtime,cores\n2024-03-01T00:00:00,60,1\n2024-03-05T00:00:00,60,1";
    let scenario = "workload = [{ trace = 'log.csv' }]\nsite = [{ name = 'a', cluster = '.' }]";
    let files =
        [("slurm.conf", NODE), ("reservations.txt", shown), ("log.csv", log), ("s.toml", scenario)];
    let folder = Folder::with(&files);
    let reservations =
        cluster(&Scenario::open(folder.0.path().join("s.toml")).unwrap()).reservations;
    let is_reserved =
        |day: u64| reservations.iter().any(|own| own.at == Span::from_hours(24 * day));
    assert_eq!([0, 1, 2, 3].map(is_reserved), [true, false, false, true]);
}

#[test]
fn a_folder_beyond_a_limit_is_refused_with_that_limit() {
    let features = Vec::from_iter((0..100).map(|number| format!("f{number}"))).join(",");
    let partitions: String =
        (0..100).map(|number| format!("PartitionName=p{number} Nodes=n[2-60000]\n")).collect();
    for (lines, limit) in [
        (format!("NodeName=n[1-60000] Feature={features}"), "2,000,000 names"),
        (format!("NodeName=n[1-60000]\n{partitions}"), "2,000,000 names"),
        (format!("NodeName={}[1-999999]", "n".repeat(60)), "limit of 64 letters"),
        ("Include empty.conf\n".repeat(1001), "1,000 included files"),
        ("NodeName=n[0-200000]".into(), "200,000 nodes"),
        ("Include 0.conf".into(), "nests beyond the limit of 32"),
    ] {
        let chain = Vec::from_iter(
            (0..40).map(|at| (format!("{at}.conf"), format!("Include {}.conf", at + 1))),
        );
        let mut files = vec![("slurm.conf", &*lines), ("empty.conf", "")];
        files.extend(chain.iter().map(|(name, text)| (&**name, &**text)));
        let error = open("cluster = '.'", &files).unwrap_err();
        assert!(error.contains(limit), "{error}");
    }
}

#[test]
fn names_that_the_cluster_lacks_are_pointed_out() {
    let log = "JobID|Submit|Elapsed|NCPUS|Partition|QOS|Reservation|State\n\
        1|1700000000|01:00|1|old|gold|course|COMPLETED\n2|1700000000|01:00|1|old|normal||COMPLETED";
    let conf = format!("{NODE}PartitionName=p Nodes=ALL");
    let folder = Folder::with(&[
        ("lab/sacct.txt", log),
        ("lab/slurm.conf", &conf),
        ("lab/qos.txt", "Name\nnormal"),
    ]);
    let said = folder.gridweave("run --trace lab/sacct.txt --cluster lab").stderr;
    let said = Vec::from_iter(said.split_whitespace()).join(" ");
    for words in [
        "a partition that site `lab` lacks",
        "`old` (2 jobs)",
        "`gold` (1 job)",
        "`course` (1 job)",
    ] {
        assert!(said.contains(words), "{said}");
    }
    for flags in ["", "--cluster lab"] {
        let text = folder.gridweave(&format!("init lab/sacct.txt {flags}")).success();
        assert!(text.contains("[[site]]\nname = \"lab\""), "{text}");
    }
}

#[test]
fn a_preempted_job_is_one_job_only_where_the_replay_preempts() {
    let log = "JobID|Partition|Submit|Start|Elapsed|NCPUS|State\n\
        1|low|1700000000|1700000000|01:40|8|PREEMPTED\n2|high|1700000100|1700000100|05:00|8|COMPLETED\n\
        1|low|1700000100|1700000400|10:00|8|COMPLETED";
    let conf = format!(
        "{NODE}PreemptType=preempt/partition_prio\nPreemptMode=REQUEUE\n\
         PartitionName=low Nodes=ALL\nPartitionName=high Nodes=ALL PriorityTier=2"
    );
    let folder = Folder::with(&[("c/sacct.txt", log), ("c/slurm.conf", &conf)]);
    let rows = jobs(&folder, "--trace c/sacct.txt --cluster c");
    let figures =
        ["execution_time", "evictions", "waiting_time", "recorded_wait"].map(|key| &*rows[1][key]);
    assert_eq!((rows.len(), figures), (2, ["600.0", "1", "400.0", "400.0"]));
    assert_eq!(jobs(&folder, "--trace c/sacct.txt --cores 8").len(), 3);
}

#[test]
fn user_7_of_one_archive_is_not_user_7_of_another() {
    let row = "1 0 0 100 1 -1 -1 1 100 -1 1 7 3 1 1 -1 -1 -1\n";
    let scenario = "workload = [{ trace = 'a.swf', site = 's' }, { trace = 'b.swf', site = 's' }]\n\
        [[site]]\nname = 's'\ncores = 2\nper_user = { jobs = 1 }\nsharing = { pinned_users = ['7'] }";
    let folder = Folder::with(&[("a.swf", row), ("b.swf", row), ("s.toml", scenario)]);
    let rows = jobs(&folder, "s.toml");
    let seen = [0, 1].map(|at| ["user", "account", "waiting_time"].map(|key| &*rows[at][key]));
    assert_eq!(seen, [["7@a", "3@a", "0.0"], ["7@b", "3@b", "0.0"]]);
    let scenario = Scenario::open(folder.0.path().join("s.toml")).unwrap();
    assert!(site(&scenario).sharing.pinned_users.iter().eq(["7@a", "7@b"]));
    assert_eq!(jobs(&folder, "--trace a.swf --cores 2")[0]["user"], "7");
}

/// The wide job cannot start before the first ends. In `backfill.c` the short one behind it is tried with
/// its victims gone, so it does not wait for that.
#[test]
fn the_backfill_pass_preempts_too() {
    let log = "JobID|Partition|Submit|Elapsed|Timelimit|NCPUS|NNodes|State\n\
        1|high|1700000000|50:00|01:00:00|8|1|COMPLETED\n2|low|1700000000|50:00|01:00:00|8|1|COMPLETED\n\
        3|high|1700000010|01:00|02:00|16|2|COMPLETED\n4|high|1700000020|01:00|02:00|8|1|COMPLETED";
    let conf = "NodeName=n[1-2] CPUs=8\nPreemptType=preempt/partition_prio\nPreemptMode=REQUEUE\n\
        PartitionName=low Nodes=ALL\nPartitionName=high Nodes=ALL PriorityTier=2";
    let folder = Folder::with(&[("c/sacct.txt", log), ("c/slurm.conf", conf)]);
    let rows = jobs(&folder, "--trace c/sacct.txt --cluster c");
    let start = |id| &*rows.iter().find(|row| row["job_id"] == id).unwrap()["starting_time"];
    assert_eq!([start("4"), start("3")], ["30.0", "3000.0"]);
}

#[test]
fn a_closure_binds_unless_a_job_that_needs_its_nodes_disproves_it() {
    let reserved =
        |times, nodes| ("c/reservations.txt", format!("ReservationName=r {times} Nodes={nodes}"));
    let weekly = "StartTime=2025-05-05T07:00:00 EndTime=2025-05-05T07:30:00 Flags=WEEKLY";
    let standing = "StartTime=2025-01-01T00:00:00 EndTime=2026-01-01T00:00:00";
    let drained = |start| {
        ("c/events.txt", format!("NodeName|TimeStart|TimeEnd\nn2|{start}|2025-12-01T00:00:00"))
    };
    // The first needs one node for up to ten days. The second really went first, and needs both.
    let log = "job_id,submit,start,runtime,estimate,cores\n\
        a,2025-03-03T08:00:00,2025-03-03T08:02:00,600,10d,8\nb,2025-03-03T08:00:10,2025-03-03T08:00:10,60,60,16\n\
        c,2025-05-02T08:00:00,2025-05-02T08:00:00,60,60,1";
    for ((file, text), is_disproved) in [
        (reserved(weekly, "n[1-2]"), true),
        (reserved(weekly, "n2"), false),
        (reserved(standing, "n2"), true),
        (drained("2025-03-03T08:00:05"), true),
        (drained("2025-03-03T08:05:00"), false),
    ] {
        let folder = Folder::with(&[
            ("c/slurm.conf", "NodeName=n[1-2] CPUs=8"),
            ("log.csv", log),
            (file, &text),
        ]);
        let done = folder.gridweave("run --trace log.csv --cluster c --format json");
        assert_eq!(done.stderr.contains("has as closed"), is_disproved, "{text}: {}", done.stderr);
        assert_eq!(done.json()["wait_s"]["max"], 590.0, "{text}");
    }
}
