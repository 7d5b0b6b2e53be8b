//! `--shard` and `merge`.

use super::{Lab, SMALL, SWEEP};

#[test]
fn shards_merge_to_the_same_files_as_the_whole() {
    let lab = Lab::new();
    let screen = lab.run(&format!("{SWEEP} --out whole")).success();
    for (shard, folder) in [(0, "a"), (1, "b"), (2, "a")] {
        lab.run(&format!("{SWEEP} --shard {shard}/3 --out {folder}")).success();
    }
    std::fs::remove_file(lab.path("small.toml")).unwrap();
    assert_eq!(lab.run("merge b a --out merged").success(), screen);
    for file in ["results.json", "results.csv", "report.html"] {
        assert!(
            lab.read(&format!("merged/{file}")) == lab.read(&format!("whole/{file}")),
            "{file}"
        );
    }
}

#[test]
fn a_shard_tells_a_script_what_it_wrote() {
    let lab = Lab::new();
    // Two references and one combination are dealt to two shards.
    let line = "compare small.toml --scheduler random --out out --shard 0/2";
    let expected = serde_json::json!({
        "format": 1, "shard": "0/2", "file": "out/shard-0-of-2.json", "runs": 2, "failures": []
    });
    assert_eq!(lab.json(line), expected);
    let csv = lab.run(&format!("{line} --format csv")).success();
    assert_eq!(csv, "shard,file,runs,failures\n0/2,out/shard-0-of-2.json,2,0\n");
}

#[test]
fn there_may_be_more_shards_than_runs() {
    let lab = Lab::new();
    let line = "compare small.toml --scheduler local";
    for shard in 0..3 {
        lab.run(&format!("{line} --shard {shard}/3 --out out")).success();
    }
    assert_eq!(lab.json("merge out"), lab.json(line));
}

#[test]
fn merge_refuses_missing_doubled_mismatched_and_damaged_shards() {
    let lab = Lab::new();
    let shard = |flags: &str| lab.run(&format!("compare --scheduler random {flags}")).success();
    let refuses = |folders: &str, expected: &str| {
        let message = lab.run(&format!("merge {folders} --out merged")).refusal();
        assert!(message.contains(expected), "{folders}: {message}");
    };
    shard("small.toml --shard 0/2 --out a");
    shard("small.toml --shard 1/2 --out b");
    refuses("a", "shard 1/2 is missing");
    refuses("a b a", "shard 0/2 is given twice");
    refuses("a nowhere", "nowhere");
    refuses("a b/runs", "holds no finished shard");

    lab.write("other.toml", &SMALL.replace("cores = 4", "cores = 5"));
    let others = [
        ("other.toml --shard 1/2", "different jobs, sites or faults"),
        ("small.toml --shard 1/2 --seed 2", "different seeds"),
        ("small.toml --shard 1/2 --discovery random-k", "different policies"),
        ("small.toml --shard 1/3", "different numbers of shards"),
    ];
    for (index, (flags, expected)) in others.into_iter().enumerate() {
        shard(&format!("{flags} --out other-{index}"));
        refuses(&format!("a other-{index}"), expected);
    }

    let (file, good) = ("b/shard-1-of-2.json", lab.read("b/shard-1-of-2.json"));
    let damaged = [
        (good[..good.len() / 2].to_owned(), "damaged"),
        (good.replacen("\"format\":1", "\"format\":2", 1), "reads format 1, not 2"),
        (good.replace("\"1/2\"", "\"0/2\""), "does not hold the runs of shard 0/2"),
    ];
    for (text, expected) in damaged {
        lab.write(file, &text);
        refuses("a b", expected);
    }
    assert!(!lab.path("merged").exists());
}
