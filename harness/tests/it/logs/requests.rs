//! What jobs ask for besides cores and time, and what they wait for.

use std::sync::Arc;

use gridweave_core::Milestone::{End, Start, Success};
use gridweave_core::{Bytes, Gate, Memory, SiteId, Time};
use serde_json::{Value, json};

use super::*;

fn requests(log: &Log) -> Vec<Value> {
    log.jobs().map(|job| json!(job.spec(SiteId::new(0)).request)).collect()
}

fn gates(log: &Log) -> Vec<Gate> {
    log.jobs().map(|job| *job.spec(SiteId::new(0)).gate.unwrap_or_default()).collect()
}

/// The request of a job on 8 CPUs with these further columns.
#[track_caller]
fn asked(header: &str, row: &str) -> Value {
    let text = format!("JobID;Submit;Elapsed;NCPUS;{header}\n1;1700000000;01:00;8;{row}");
    requests(&read(text)).remove(0)
}

#[test]
fn sacct_s_columns_show_the_request() {
    assert_eq!(
        asked(
            "Partition;Account;QOS;Reservation;Constraints;ReqTRES",
            "gpu;lab;high;course;x86&(a|b);cpu=8,gres/gpu:a100=4,gres/gpu=4,gres/gpumem=9,license/sim=3,mem=1.50G,node=2"
        ),
        json!({
            "nodes": 2, "memory": {"per_job": "1536M"}, "gpus": 4, "gpu_types": {"a100": 4},
            "features": [["x86"], ["a", "b"]], "partitions": ["gpu"], "account": "lab", "qos": "high",
            "reservation": "course", "licenses": {"sim": 3},
        })
    );
    for (header, row, expected) in [
        ("ReqMem", "2800Mc", json!({"memory": {"per_core": "2800M"}})),
        ("ReqMem", "2147486448Mn", json!({"memory": {"per_core": "2800M"}})),
        ("ReqMem", "4Gn", json!({"memory": {"per_node": "4G"}})),
        ("ReqMem;AllocTRES", "32G;cpu=8", json!(null)),
        (
            "NNodes;ReqGRES",
            "2;gpu:v100:2",
            json!({"nodes": 2, "gpus": 4, "gpu_types": {"v100": 4}}),
        ),
        ("AllocTRES", "gres/gpu:a100=1,gres/gpu=1", json!({"gpus": 1})),
        ("ReqCPUS", "2", json!(null)),
        ("ReqCPUS;SubmitLine", "4;sbatch --exclusive", json!({"cores": 4, "exclusive": true})),
        ("ReqMem;AllocTRES", "0n;cpu=8,mem=9G", json!({"memory": "all"})),
        ("ReqMem;AllocTRES", "1Gc;cpu=8,mem=4G", json!({"memory": {"per_job": "4G"}})),
        // The least that rounds to this is 187.495 times 1,024 megabytes.
        ("ReqMem", "187.50G", json!({"memory": {"per_job": "191995M"}})),
        ("ReqCPUS;ReqTRES;AllocTRES", "1;cpu=1;cpu=8,gres/gpu=4", json!(null)),
        ("ReqTRES", "gres/gpu:a=1,gres/gpu:b=2", json!({"gpus": 3, "gpu_types": {"a": 1, "b": 2}})),
        ("NNodes;ReqTRES", "3;node=1", json!({"nodes": 3, "uneven": true})),
        ("Timelimit", "Partition_Limit", json!({"no_time_limit": true})),
        ("Constraints", "[a*2&b*4]", json!(null)),
    ] {
        assert_eq!(asked(header, row), expected, "{row}");
    }
}

#[test]
fn the_submit_line_shows_what_no_column_does() {
    for (line, expected) in [
        ("sbatch --exclusive job.sh --mem=1G", json!({"exclusive": true, "partitions": ["b"]})),
        (
            "sbatch --exclusive=user -pa,b --mem 2048 job.sh",
            json!({"memory": {"per_node": "2G"}, "exclusive_user": true, "partitions": ["a", "b"]}),
        ),
        (
            "sbatch -c 4 --gpus-per-task=A100:2 x",
            json!({"gpus": 4, "gpu_types": {"a100": 4}, "partitions": ["b"]}),
        ),
        (
            "sbatch -n6 --ntasks-per-gpu 2 --mem=0 x",
            json!({"gpus": 3, "memory": "all", "partitions": ["b"]}),
        ),
        ("sbatch -n 2 --tres-per-task=gres/gpu=1 x", json!({"gpus": 2, "partitions": ["b"]})),
        (
            "sbatch -s --nice=-5 --time-min=1:00:00 --no-requeue -M a -w n[1-2] -xn9 x",
            json!({
                "oversubscribe": true, "nice": -5, "min_time": "1h", "no_requeue": true, "movable": false,
                "named_nodes": ["n1", "n2"], "excluded_nodes": ["n9"], "partitions": ["b"],
            }),
        ),
        ("sbatch --wrap srun --exclusive --mem 9 -x n1 a", json!({"partitions": ["b"]})),
        ("sbatch --wrap=ls -d x --gres=gpu", json!({"gpus": 1, "partitions": ["b"]})),
        (
            "srun -L sim:2,cad -G t4:3 --pty bash",
            json!({"gpus": 3, "gpu_types": {"t4": 3}, "partitions": ["b"], "licenses": {"cad": 1, "sim": 2}}),
        ),
    ] {
        assert_eq!(asked("Partition;SubmitLine", &format!("b;{line}")), expected, "{line}");
    }
}

const CHAIN: &str = "JobID|User|Submit|Eligible|Elapsed|NCPUS|State|SubmitLine
1|ann|1700000000|1700000000|01:00|1|COMPLETED|sbatch a.sh
2_0|bob|1700000000|1700000000|01:00|1|FAILED|sbatch --array=0-1%1 b.sh
2_1|bob|1700000000|1700000060|01:00|1|COMPLETED|sbatch --array=0-1%1 b.sh
4|bob|1700000000|1700000120|01:00|1|COMPLETED|sbatch -d afterok:2,after:1 c.sh
5|bob|1700000000|1700000300|01:00|1|COMPLETED|sbatch --dependency=afterok:99 d.sh
6|bob|1700000000|1700000400|01:00|1|COMPLETED|sbatch e.sh
";

#[test]
fn eligible_holds_a_job_only_where_its_cause_is_not_in_the_log() {
    let all = gates(&read(CHAIN));
    assert_eq!(all[3].after, [(1, End), (2, Success), (0, Start)]);
    assert_eq!([all[1].throttle, all[2].throttle], [Some((0, 1)); 2]);
    let holds: Vec<_> = all.iter().map(|gate| gate.not_before).collect();
    assert_eq!(
        holds,
        [None, None, None, None, Some(300), Some(400)].map(|at| at.map(Time::from_secs))
    );

    let some = gates(&try_read(CHAIN, "user = 'bob'").unwrap());
    assert_eq!(
        (&some[2].after[..], some[2].not_before),
        (&[(0, End), (1, Success)][..], Some(Time::from_secs(120)))
    );
}

#[test]
fn tasks_with_raw_ids_are_one_array_if_they_came_together() {
    let row = |(id, submit)| format!("{id}|ann|170000000{submit}|01:00|1|sbatch -a 0-9%2 a.sh\n");
    let log = read(format!(
        "JobIDRaw|User|Submit|Elapsed|NCPUS|SubmitLine\n{}",
        [(1, 0), (2, 0), (3, 5)].map(row).concat()
    ));
    let [first, second, third] = [0, 1, 2].map(|at| requests(&log)[at]["array"].as_u64().unwrap());
    assert!(first == second && second != third);
    assert_eq!(
        Vec::from_iter(gates(&log).iter().map(|gate| gate.throttle)),
        [0, 0, 1].map(|array| Some((array, 2)))
    );
}

#[test]
fn json_shows_the_same_request_as_text() {
    let job = json!({
        "job_id": 8, "account": "lab", "qos": "high", "constraints": "[a|b]", "allocation_nodes": 2,
        "array": {"job_id": 7, "task_id": 1, "limits": {"max": {"running": {"tasks": 3}}}},
        "required": {"CPUs": 8, "memory_per_cpu": {"set": true, "number": 512}},
        "time": {"submission": 1_700_000_000, "elapsed": 60},
        "tres": {"requested": [{"type": "gres", "name": "gpu", "count": 2}]},
    });
    let log = read(json!({"jobs": [job]}).to_string());
    let text = asked("Account;QOS;Constraints;NNodes;ReqMem;ReqGRES", "lab;high;a|b;2;512Mc;gpu:1");
    let mut request = requests(&log).remove(0);
    assert!(request.as_object_mut().unwrap().shift_remove("array").is_some());
    assert_eq!((request, gates(&log)[0].throttle), (text, Some((0, 3))));
}

#[test]
fn pbs_has_its_requests_and_holds() {
    let log = read(case_text("pbs.log"));
    let expected = [
        json!({"nodes": 1, "memory": {"per_core": "2G"}, "features": [["fast"]], "partitions": ["work"], "account": "lab"}),
        json!({"nodes": 2, "memory": {"per_job": "64G"}, "gpus": 2, "exclusive": true, "partitions": ["gpu"], "account": "deep sea"}),
    ];
    assert_eq!(requests(&log)[1..], expected);
    assert_eq!(gates(&log)[2].not_before, Some(Time::from_secs(360)));
}

#[test]
fn swf_jobs_that_ask_alike_share_one_request() {
    let row = |id, group| format!("{id} 0 0 9 2 -1 -1 2 9 2048 1 1 {group} 1 3 -1 -1 -1\n");
    let log = read([row(1, 7), row(2, 8), row(3, 7)].concat());
    let [first, second, third] =
        [0, 1, 2].map(|at| log.job(at).spec(SiteId::new(0)).request.unwrap());
    assert_eq!(first.memory, Some(Memory::PerCore(Bytes(2 << 20))));
    assert_eq!(
        (second.account.as_deref(), &second.partitions[..]),
        (Some("8"), &["3".to_owned()][..])
    );
    assert!(Arc::ptr_eq(&first, &third));
}

#[test]
fn a_job_file_has_columns_for_them() {
    let log = read(
        "job_id,submit,runtime,cores,nodes,memory (GiB),gpus,exclusive,account,qos,licenses,after,movable,data\n\
         a,0,1,8,2,1.5,4,TRUE,lab,high,sim:2 cad,b;c,false,100MB\n\
         b,0,1,1,,512M,,,,,,,,\n\
         c,0,1,1,,,,,,,,,maybe,\n",
    );
    let first = json!({
        "nodes": 2, "memory": {"per_job": "1536M"}, "gpus": 4, "exclusive": true, "account": "lab", "qos": "high",
        "licenses": {"cad": 1, "sim": 2}, "movable": false, "data": Bytes(100_000_000),
    });
    assert_eq!(requests(&log), [first, json!({"memory": {"per_job": "512M"}}), json!(null)]);
    assert_eq!(gates(&log)[0].after, [(1, Success), (2, Success)]);
    assert!(log.warnings()[0].starts_with("log:4: movable: `maybe` is neither"));
}

#[test]
fn a_dependency_follows_its_job_when_others_are_left_out() {
    let text = "id,submit,runtime,cores,after\na,0,1,1,\nb,10,1,1,\nc,20,1,1,a b\n";
    assert_eq!(gates(&try_read(text, "from = 5").unwrap())[1].after, [(0, Success)]);
}

#[test]
fn a_dependency_that_can_never_be_met_is_refused_with_its_line() {
    for (after, cause) in [
        ("x", "log:3: after: no job has the id `x`"),
        ("a", "log:2: after: the job is part of a cycle"),
    ] {
        let message =
            refusal(format!("id,submit,runtime,cores,after\na,0,1,1,b\nb,0,1,1,{after}"), "");
        assert!(message.starts_with(cause), "{message}");
    }
}

#[test]
fn columns_are_kept_for_policies_only_if_they_are_asked_for() {
    use gridweave_harness::logs::{ReadOptions, read_from};

    let read = |text: &'static str, keep: &[&str]| {
        let mut options = ReadOptions::default();
        options.keep = keep.iter().map(|&name| name.into()).collect();
        let log = read_from("log", text.as_bytes(), &options).map_err(|error| error.to_string())?;
        let requests = log.jobs().map(|job| job.spec(gridweave_core::SiteId::new(0)).request);
        let kept =
            |request: gridweave_core::Request| serde_json::json!([request.account, request.extra]);
        Ok::<serde_json::Value, String>(
            requests.map(|own| kept(own.as_deref().cloned().unwrap_or_default())).collect(),
        )
    };
    let csv = "submit,runtime,cores,account,Job Name,Comment\n0,5,1,a,fit,\n0,5,1,a,plot,x\n";
    let sacct = "JobID|JobName|Account|Submit|Elapsed|NCPUS|State|Comment\n\
        1|fit|a|2024-01-01T00:00:00|00:00:05|1|COMPLETED|\n\
        2|plot|a|2024-01-01T00:00:00|00:00:05|1|COMPLETED|x\n";
    for text in [csv, sacct] {
        assert_eq!(read(text, &[]), Ok(serde_json::json!([["a", {}], ["a", {}]])));
        let kept =
            serde_json::json!([["a", {"name": "fit"}], ["a", {"name": "plot", "comment": "x"}]]);
        assert_eq!(read(text, &["name", "comment"]), Ok(kept));
        let error = read(text, &["coment"]).unwrap_err();
        assert!(error.contains("no column `coment`") && error.contains("`Comment`"), "{error}");
    }
    let swf = "1 0 0 5 1 -1 -1 1 5 -1 1 1 1 1 1 1 -1 -1\n";
    assert!(read(swf, &["name"]).unwrap_err().contains("only CSV"));
}
