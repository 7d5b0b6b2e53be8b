//! Slurm's files. What they mean is as the manual pages of Slurm say.

use gridweave_core::{Bytes, Discipline, Memory, PreemptMode, Preemption, Role, Span};
use gridweave_harness::scenario::Scenario;
use serde_json::json;

use super::{cluster, open, site};

const NODES: &str = "NodeName=n[1-4] CPUs=8 RealMemory=4096\n";

fn read(files: &[(&str, &str)]) -> Scenario {
    open("cluster = '.'", files).unwrap()
}

fn conf(lines: &str) -> Scenario {
    read(&[("slurm.conf", &format!("{NODES}{lines}"))])
}

#[test]
fn defaults_includes_continuations_and_sets_are_followed() {
    let main = "clustername = lab # the name\n\
        NodeName=DEFAULT Sockets=2 CoresPerSocket=4 ThreadsPerCore=2 RealMemory=8192\n\
        Include /etc/slurm/conf.d/%c.conf\n\
        NodeName=DEFAULT CPUs=8\n\
        NodeName=big_[9-10] Gres=gpu:2,mps:200 \\\n   Features=\"fast,ib\" MemSpecLimit=1024\n\
        NodeName=later State=FUTURE\n\
        NodeSet=fast Feature=fast\n\
        PartitionName=DEFAULT MaxTime=1-12 DefMemPerCPU=512\n\
        PartitionName=all Nodes=ALL Default=YES\n\
        PartitionName=quick Nodes=fast,c099,later MaxTime=30 Priority=5 OverSubscribe=EXCLUSIVE\n";
    let scenario = read(&[
        ("slurm.conf", main),
        ("conf.d/lab.conf", "NodeName=c[099-100] CoreSpecCount=1\r\n"),
        ("gres.conf", "NodeName=big_[9-10] Name=gpu Type=a100 File=/dev/nvidia[0-1]"),
    ]);
    let cluster = cluster(&scenario);
    let nodes =
        cluster.nodes.iter().map(|n| (&*n.name, n.cores.0, n.memory.unwrap().0 >> 30, n.gpus));
    let expected =
        [("big_9", 8, 7, 2), ("big_10", 8, 7, 2), ("c099", 14, 8, 0), ("c100", 14, 8, 0)];
    assert_eq!(Vec::from_iter(nodes), expected);
    assert_eq!(json!(cluster.nodes[0].gpu_types), json!({ "a100": 2 }));
    let [all, quick] = &cluster.partitions[..] else { panic!("{:?}", cluster.partitions) };
    assert_eq!((all.default, all.time_limit), (true, Some(Span::from_hours(36))));
    assert_eq!(all.default_memory, Some(Memory::PerCore(Bytes(512 << 20))));
    assert_eq!(quick.nodes, ["big_9", "big_10", "c099"]);
    assert_eq!((quick.tier, quick.priority, quick.exclusive), (5, 5, true));
    assert_eq!(quick.time_limit, Some(Span::from_mins(30)));
    assert_eq!(site(&scenario).queue, Discipline::Slurm);
}

#[test]
fn the_exports_win_and_may_span_lines() {
    let nodes = "NodeName=x1 Arch=x86_64 CoresPerSocket=4\n   CPUAlloc=0 CPUEfctv=6 CPUTot=8\n   \
        AvailableFeatures=a,b\n   Gres=gpu:v100:4(S:0,1),shard:8\n   OS=Linux 5.14 #1 SMP\n   \
        RealMemory=2048 State=IDLE+DRAIN\n   Reason=was RealMemory=1 [root@2024-01-01T00:00:00]\n\n";
    let scenario = read(&[
        ("slurm.conf", &format!("{NODES}SchedulerType=sched/backfill\nLicenses=old:1")),
        ("nodes.txt", nodes),
        ("config.txt", "SchedulerType           = sched/builtin\n"),
        ("licenses.txt", "LicenseName=new@db Total=3 Used=1\n"),
        ("reservations.txt", "No reservations in the system\n"),
    ]);
    let cluster = cluster(&scenario);
    let node = json!({ "name": "x1", "cores": 6, "memory": "2G", "gpus": 4, "gpu_types": { "v100": 4 }, "tags": ["a", "b"], "weight": 1 });
    assert_eq!(json!(cluster.nodes), json!([node]));
    assert_eq!(json!(cluster.licenses), json!({ "new@db": 3 }));
    assert!(!cluster.passes.backfill);
}

#[test]
fn the_select_plugin_decides_on_memory_and_whole_nodes() {
    for (lines, has_memory, is_exclusive) in [
        ("SelectType=select/cons_tres", true, false),
        ("SelectType=select/cons_res\nSelectTypeParameters=CR_CPU", false, false),
        ("SelectType=select/linear", false, true),
        ("SelectType=select/linear\nSelectTypeParameters=CR_Memory", true, true),
    ] {
        let cluster = cluster(&conf(&format!("PartitionName=p Nodes=ALL\n{lines}")));
        let found = (cluster.nodes[0].memory.is_some(), cluster.partitions[0].exclusive);
        assert_eq!(found, (has_memory, is_exclusive), "{lines}");
    }
}

#[test]
fn priorities_and_passes_have_slurms_units_and_defaults() {
    let scenario = conf(
        "PriorityType=priority/multifactor\nPriorityWeightAge=7\nPriorityDecayHalfLife=0-4\n\
         PriorityMaxAge=90\nSchedulerParameters==bf_window=4320,bf_interval=10,bf_max_job_user=0",
    );
    let order = json!({
        "type": "multifactor", "age": 7.0, "fair_share": 0.0, "size": 0.0, "partition": 0.0, "qos": 0.0, "association": 0.0,
        "max_age": "1h 30m", "half_life": "4h", "calc_period": "5m", "favor_small": false,
        "resources": {}, "size_relative_to_time": false, "accrue_always": false, "fair_tree": true,
        "dampening": 1.0, "normalize_partition": true, "normalize_qos": true,
        "normalize_association": true, "normalize_resources": true,
    });
    assert_eq!(json!(site(&scenario).own_policy(Role::Priority)), order);
    let passes = cluster(&scenario).passes;
    assert_eq!((passes.bf_window, passes.bf_interval), (Span::from_hours(72), Span::from_secs(10)));
    assert_eq!(passes.bf_max_job_user, None);
    assert_eq!(
        site(&conf("PriorityType=priority/basic\nPriorityWeightAge=7")).own_policy(Role::Priority),
        None
    );
}

const QOS: &str = "Name|Priority|Preempt|PreemptMode|GrpTRES|MaxWall|MaxTRESPU|MaxJobsPU|GrpWall\n\
    normal|0||cluster|cpu=16,mem=2G|1-00:00:00|gres/gpu=2,gres/fpga=9|3|50\n\
    urgent|9|normal|cancel|||||\n";
const ASSOCIATIONS: &str = "Cluster|Account|User|Par Name|Share|GrpJobs|MaxJobs|Def QOS|\n\
    lab|root|||1||||\nlab|science||root|30|8|||\nlab|physics||science|5||2||\n\
    lab|physics|ann||1||2|urgent|\nother|physics|ann||99||||\n";

fn accounts(lines: &str) -> Scenario {
    let conf = format!("{NODES}ClusterName=lab\n{lines}");
    read(&[("slurm.conf", &conf), ("qos.txt", QOS), ("assoc.txt", ASSOCIATIONS)])
}

#[test]
fn limits_hold_only_where_they_are_enforced() {
    let enforced = cluster(&accounts("AccountingStorageEnforce=safe"));
    let normal = json!({
        "name": "normal", "usage_factor": 1.0, "total": { "cores": 16, "memory": "2G" },
        "per_user": { "jobs": 3, "gpus": 2 }, "time_limit": "1d",
    });
    assert_eq!(json!(enforced.qos[0]), normal);
    let associations = json!([
        { "account": "root", "shares": 1 },
        { "account": "science", "shares": 30, "total": { "jobs": 8 } },
        { "account": "physics", "parent": "science", "shares": 5, "per_user": { "jobs": 2 } },
        { "account": "physics", "user": "ann", "shares": 1, "default_qos": "urgent", "per_user": { "jobs": 2 } },
    ]);
    assert_eq!(json!(enforced.associations), associations);
    let lax = cluster(&accounts("AccountingStorageEnforce=associations,qos"));
    assert_eq!(json!(lax.qos[0]), json!({ "name": "normal", "usage_factor": 1.0 }));
    assert_eq!(json!(lax.associations[1]), json!({ "account": "science", "shares": 30 }));
}

#[test]
fn preemption_follows_the_type_and_each_ones_mode() {
    let by_qos = cluster(&accounts("PreemptType=preempt/qos\nPreemptMode=REQUEUE"));
    assert_eq!(
        (by_qos.preemption, &by_qos.qos[1].preempts[..]),
        (Preemption::Qos, &["normal".to_owned()][..])
    );
    assert_eq!(
        [0, 1].map(|i| by_qos.qos[i].preempt_mode),
        [PreemptMode::Requeue, PreemptMode::Cancel]
    );
    let by_tier = cluster(&conf(
        "PreemptType=preempt/partition_prio\nPreemptMode=REQUEUE\nJobRequeue=0\n\
         PartitionName=low Nodes=ALL\nPartitionName=high Nodes=ALL PriorityTier=2 PreemptMode=off",
    ));
    assert_eq!(by_tier.preemption, Preemption::Partition);
    assert_eq!(
        [0, 1].map(|i| by_tier.partitions[i].preempt_mode),
        [PreemptMode::Cancel, PreemptMode::Off]
    );
}

#[test]
fn the_calendar_is_put_on_the_clock_of_the_log() {
    let events = "Cluster|NodeName|TimeStart|TimeEnd|State|Reason|User\n\
        lab||2024-01-01T00:00:00|Unknown||Cluster Registered TRES|\n\
        lab|n1|2024-02-01T00:00:00|2024-02-02T00:00:00|DOWN|long over|root(0)\n\
        lab|n2|2024-02-29T23:00:00|2024-03-01T01:00:00|DOWN*|a | in a reason|root(0)\n\
        lab|n3|2024-03-01T02:00:00|2024-03-01T03:00:00|IDLE+POWERED_DOWN|Powered down|\n\
        lab|n4|2024-03-01T05:00:00|Unknown|DRAIN|disk|root(0)\n";
    let reservations = "ReservationName=maint StartTime=2024-03-02T00:00:00 EndTime=2024-03-02T08:00:00 \
        Duration=08:00:00 Nodes=n[1-2] NodeCnt=2 Flags=MAINT,SPEC_NODES Users=root";
    let files = [("slurm.conf", NODES), ("events.txt", events), ("reservations.txt", reservations)];
    let cluster = cluster(&read(&files));
    let reserved =
        json!([{ "name": "maint", "at": "1d", "duration": "8h", "nodes": ["n1", "n2"] }]);
    assert_eq!(json!(cluster.reservations), reserved);
    let [down, drained] = &cluster.outages[..] else { panic!("{:?}", cluster.outages) };
    assert_eq!(json!(down), json!({ "duration": "1h", "nodes": ["n2"], "drains": true }));
    assert_eq!((drained.at, drained.at + drained.duration), (Span::from_hours(5), Span::LIMIT));
}

#[test]
fn what_is_not_modelled_is_named_with_its_line() {
    let scenario = accounts(
        "AccountingStorageEnforce=limits\nTopologyPlugin=topology/tree\nOverTimeLimit=0\n\
         SchedulerParameters=bf_continue,defer\nPriorityWeightAge=1\nPriorityFlags=INCR_ONLY\n\
         PartitionName=p Nodes=ALL OverSubscribe=FORCE:2 AllowAccounts=ALL LLN=YES",
    );
    let named = scenario.notes().iter().filter_map(|note| Some(note.split_once("scheduling: ")?.1));
    let expected = [
        "`MaxTRESPU=gres/fpga` (line 2), `GrpWall` (line 2)",
        "`TopologyPlugin` (line 4), `defer` (line 6), `PriorityFlags=INCR_ONLY` (line 8), \
         `LLN` (line 9)",
    ];
    assert_eq!(Vec::from_iter(named), expected);
}

#[test]
fn a_mistake_is_named_by_file_and_line() {
    for (file, text, message) in [
        (
            "slurm.conf",
            "PartitionName=p Nodes=n[1-5]",
            "slurm.conf:2: `Nodes`: the cluster has no node `n5`",
        ),
        ("slurm.conf", "NodeName=n4", "slurm.conf:2: `NodeName`: `n4` is given twice"),
        (
            "slurm.conf",
            "NodeName=m CPUs=many",
            "slurm.conf:2: `CPUs`: `many` is not a whole number",
        ),
        ("slurm.conf", "NodeName=m CPUs=0", "slurm.conf:2: `NodeName`: a node must have a CPU"),
        (
            "slurm.conf",
            "NodeName=m[1-99999999999]",
            "slurm.conf:2: `NodeName`: `m[1-99999999999]` has more than the limit",
        ),
        (
            "slurm.conf",
            "PartitionName=p Nodes=ALL MaxTime=soon",
            "slurm.conf:2: `MaxTime`: `soon` is not",
        ),
        (
            "slurm.conf",
            "Include slurm.conf",
            "slurm.conf:2: `Include`: `slurm.conf` includes itself",
        ),
        ("slurm.conf", "Include gone.conf", "slurm.conf:2: `Include`: `gone.conf` is not there"),
        ("slurm.conf", "just words", "slurm.conf:2: `just words` is not of the form"),
        (
            "nodes.txt",
            "scontrol: command not found",
            "nodes.txt:1: `scontrol: command not found` does not",
        ),
        (
            "nodes.txt",
            "NodeName=n1 CPUTot=2\nNodeName=n2 Arch=x8",
            "nodes.txt:2: `CPUTot` is missing",
        ),
        ("qos.txt", "   Name   Priority\n------- ------", "the output of `sacctmgr -P show qos`"),
        ("qos.txt", "Name|Priority\nnormal|1\nhigh", "qos.txt:3: the row has 1 values"),
        (
            "events.txt",
            "NodeName|TimeStart|TimeEnd\nn1|noon|Unknown",
            "events.txt:2: `TimeStart`: `noon`",
        ),
    ] {
        let text = if file == "slurm.conf" { format!("{NODES}{text}") } else { text.into() };
        let error = open("cluster = '.'", &[("slurm.conf", NODES), (file, &text)]).unwrap_err();
        assert!(error.contains(message), "{error}");
    }
    assert!(open("cluster = '.'", &[]).unwrap_err().contains("the cluster has no nodes"));
}
