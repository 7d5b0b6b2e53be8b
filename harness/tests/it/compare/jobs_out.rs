//! `compare --jobs-out`.

use std::fs;

use super::Lab;

const LINE: &str = "compare small.toml --scheduler random --seeds 2";

#[test]
fn each_file_is_what_run_writes_whether_fresh_resumed_or_sharded() {
    let lab = Lab::new();
    lab.run("run small.toml --scheduler random --seed 2 --jobs-out one.csv").success();
    lab.run(&format!("{LINE} --out out --jobs-out fresh")).success();
    let resumed = lab.run(&format!("{LINE} --out out --jobs-out resumed"));
    assert!(resumed.stderr.contains("6 of 6 runs are saved"), "{}", resumed.stderr);
    for shard in ["0/2", "1/2"] {
        lab.run(&format!("{LINE} --shard {shard} --out parts --jobs-out sharded")).success();
    }
    for folder in ["fresh", "resumed", "sharded"] {
        let name = "5_random_directory_seed-2.csv";
        assert_eq!(lab.read(&format!("{folder}/{name}")), lab.read("one.csv"));
        let index = lab.read(&format!("{folder}/index.csv"));
        assert!(index.contains(&format!("{name},random + directory,2,1,")), "{index}");
        assert_eq!(fs::read_dir(lab.path(folder)).unwrap().count(), 7);
    }
}

#[test]
fn one_file_holds_every_run_and_shards_refuse_it() {
    let lab = Lab::new();
    lab.run(&format!("{LINE} --jobs-out all.csv")).success();
    let text = lab.read("all.csv");
    assert_eq!(text.lines().count(), 1 + 6 * 90);
    assert_eq!(text.lines().filter(|line| line.ends_with(",pooled,2,1,")).count(), 90);
    let message = lab.run(&format!("{LINE} --jobs-out all.csv --shard 0/2 --out o")).refusal();
    assert!(message.contains("needs a folder"), "{message}");
}

#[test]
fn saved_runs_do_not_bring_back_old_ids() {
    let lab = Lab::new();
    for id in ["first", "second"] {
        lab.write("log.csv", &format!("id,submit,runtime,cores\n{id},0,60,1\n"));
        lab.run("compare --trace log.csv --scheduler local --runs r --jobs-out j.csv").success();
        assert!(lab.read("j.csv").contains(id));
    }
}
