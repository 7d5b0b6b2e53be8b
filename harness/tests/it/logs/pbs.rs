//! The accounting of PBS Pro, OpenPBS and Torque.

use gridweave_harness::logs::Kind;

use super::*;

/// A record of a job that came at 1700000000. `@90` stands for 90 s after that.
fn record(kind: &str, id: &str, rest: &str) -> String {
    let words = rest.split(' ').map(|word| match word.split_once("=@") {
        Some((key, after)) => format!("{key}={}", 1_700_000_000 + after.parse::<u64>().unwrap()),
        None => word.replace("RL.", "Resource_List."),
    });
    let rest = words.collect::<Vec<_>>().join(" ");
    format!(
        "11/14/2023 22:13:20;{kind};{id}.head.example.org;user=ann queue=work ctime=1700000000 {rest}\n"
    )
}

#[test]
fn a_width_comes_from_any_form_of_request() {
    for (request, cores) in [
        ("RL.nodes=2:ppn=8", 16),
        ("RL.nodes=2:fast:ppn=4+n7:ppn=3+n8#excl", 12),
        ("RL.ncpus=1 RL.nodes=1:ppn=4", 4),
        ("RL.select=2:ncpus=8:mem=4gb+ncpus=3+2:mem=1gb", 21),
        ("RL.procs=12", 12),
        ("exec_host=a/0-3,8+b/1", 6),
        ("exec_host=a/0*13+b/1*2", 15),
        ("exec_host=a/0 RL.ncpus=8 account=\"x RL.ncpus=9\"", 8),
    ] {
        let log = read(record(
            "E",
            "1",
            &format!("jobname=a b start=@10 {request} RL.walltime=100:00:00 end=@70"),
        ));
        assert_eq!(jobs(&log), [job("1", 0.0, 60.0, 360_000.0, cores)], "{request}");
        assert_eq!(
            (log.kind(), site_names(&log), mean_wait(&log)),
            (Kind("PBS"), vec!["head"], Some(10.0))
        );
    }
}

#[test]
fn each_run_and_each_task_is_a_job() {
    let log = read(
        [
            record("Q", "1", ""),
            record("R", "1", "start=@10 RL.ncpus=2 end=@40"),
            record("E", "1", "start=@100 RL.ncpus=2 end=@160"),
            record("E", "1", "start=@100 RL.ncpus=2 end=@160"),
            record("E", "2[1]", "start=@5 RL.ncpus=1 end=@6"),
            record("E", "2[]", "start=@5 RL.ncpus=1 end=@9"),
            record("E", "3", "start=0 RL.ncpus=1 end=@9"),
            record("S", "4", "start=@0 RL.ncpus=4"),
            "11/14/2023 22:14:00;R;4.head.example.org;\n".into(),
            record("S", "4", "start=@50 RL.ncpus=4"),
        ]
        .concat(),
    );
    let expected = [
        job("1", 0.0, 30.0, 30.0, 2),
        job("1", 40.0, 60.0, 60.0, 2),
        job("2[1]", 0.0, 1.0, 1.0, 1),
        job("4", 0.0, 40.0, 40.0, 4),
    ];
    assert_eq!(jobs(&log), expected);
    let reasons =
        [("running", 1, 10), ("never_started", 1, 7), ("duplicate", 1, 4), ("totals", 1, 6)];
    assert_eq!(skipped(&log), reasons);
}

#[test]
fn a_folder_of_days_is_one_log() {
    let second = record("E", "1", "start=@100 RL.ncpus=2 end=@160") + &record("E", "2", "start=x");
    let folder = Folder::with(&[
        ("days/20231115", &second),
        ("days/20231114", &record("R", "1", "start=@10 RL.ncpus=2 end=@40")),
        ("days/20231116", ""),
        ("days/README", "Copied from the server."),
    ]);
    let log = logs::read(&folder.path().join("days"), &options("")).unwrap();
    assert_eq!(jobs(&log), [job("1", 0.0, 30.0, 30.0, 2), job("1", 40.0, 60.0, 60.0, 2)]);
    let warnings = log.warnings().concat();
    assert!(
        warnings.contains("20231115:2: skipped 1 row") && warnings.contains("`README`"),
        "{warnings}"
    );
    assert!(folder.run("inspect .").refusal().contains("holds no PBS accounting"));
}

#[test]
fn other_batch_systems_are_refused_by_name() {
    let accounting = format!(
        "# Version: 8.1.9\nall.q:n1:staff:ann:a:7:sge:0:1700000000:1700000001:1700000009{}",
        ":0".repeat(34)
    );
    for (text, system) in [
        (&*accounting, "Grid Engine"),
        ("==========\nqname        all.q\nhostname     n1\n", "Grid Engine"),
        ("{\"job_number\":7,\"qname\":\"all.q\"}", "Grid Engine"),
        ("\"JOB_FINISH\" \"10.1\" 1700000009 7 500 33554450 4 1700000000 0 0", "LSF"),
    ] {
        assert!(refusal(text, "").contains(&format!("a log of {system}")), "{text}");
    }
}

/// The same, written `seconds` after the job came.
fn record_at(seconds: u64, kind: &str, rest: &str) -> String {
    let clock = format!("{:02}:{:02}", (800 + seconds) / 60, (800 + seconds) % 60);
    record(kind, "1", rest).replacen("13:20", &clock, 1)
}

#[test]
fn a_job_holds_no_cores_while_it_is_suspended() {
    let end = |used| record_at(1000, "E", &format!("start=@0 RL.ncpus=2 end=@1000 {used}"));
    let [z, r] = ["z", "r"].map(|kind| move |seconds| record_at(seconds, kind, ""));
    for (records, runtime) in [
        (vec![z(100), r(400), z(500), r(600), end("")], 600.0),
        (vec![z(100), z(100), r(400), r(400), end("")], 700.0),
        // It is deleted while it is suspended.
        (vec![z(100), end("")], 100.0),
        // The log begins after its suspension.
        (vec![r(400), end("resources_used.walltime=00:11:00")], 660.0),
    ] {
        assert_eq!(
            jobs(&read(records.concat())),
            [job("1", 0.0, runtime, runtime, 2)],
            "{records:?}"
        );
    }
}

#[test]
fn each_phase_of_a_job_that_releases_nodes_is_a_job() {
    let holding = |cores| format!("start=@10 exec_host=a/0*{cores} RL.walltime=1000");
    let records = [
        record_at(110, "u", &holding(12)),
        record_at(110, "c", &holding(8)),
        record_at(200, "z", ""),
        record_at(250, "r", ""),
        record_at(310, "u", &holding(8)),
        record_at(310, "c", &holding(4)),
        record_at(610, "E", &format!("{} end=@610", holding(12))),
    ];
    let phases = [
        job("1", 0.0, 100.0, 1000.0, 12),
        job("1", 110.0, 150.0, 900.0, 8),
        job("1", 310.0, 300.0, 700.0, 4),
    ];
    assert_eq!(jobs(&read(records.concat())), phases);
}

#[test]
fn gpus_count_under_any_of_their_names() {
    for request in [
        "RL.ngpus=4",
        "RL.gpu=4 RL.ncpus=1",
        "RL.nodes=2:ppn=8:gpus=2:exclusive_process",
        "RL.nodes=2:ppn=8:gpu=2",
        "RL.nodect=2:ppn=32:gpu=2",
        "RL.select=2:ncpus=1:ngpus=1+ncpus=1:ngpus=2",
        "exec_vnode=(7:ncpus=1:ngpus=1)+(b[0]:ngpus=1+b[1]:ngpus=2)",
        "exec_gpus=a-gpu/0+a-gpu/1+b-gpu/2-3 RL.gpu_mem=16",
    ] {
        let log = read(record("E", "1", &format!("start=@10 {request} end=@70")));
        assert_eq!(
            log.job(0).spec(gridweave_core::SiteId::new(0)).request.unwrap().gpus,
            4,
            "{request}"
        );
    }
}
