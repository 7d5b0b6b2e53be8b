//! Nothing is lost on the way out.
#![cfg(target_os = "linux")]

use std::fs;
use std::os::unix::fs::symlink;

use super::Lab;

#[test]
fn a_file_that_the_shell_has_open_is_added_to() {
    let lab = Lab::new();
    let summary = lab.run("run small.toml --jobs-out jobs.csv").success();
    let jobs = lab.read("jobs.csv");
    symlink("/dev/fd/3", lab.path("link")).unwrap();
    let cases = [
        ("/dev/stdout >> all.csv", format!("old\n{jobs}{summary}")),
        ("all.csv >> all.csv", format!("old\n{jobs}{summary}")),
        ("/dev/stdout > all.csv", format!("{jobs}{summary}")),
        ("/dev/stdout | cat > all.csv", format!("{jobs}{summary}")),
        ("/dev/stderr 2>> all.csv", format!("old\n{jobs}")),
        ("/dev/fd/3 3>> all.csv", format!("old\n{jobs}")),
        ("link 3>> all.csv", format!("old\n{jobs}")),
        ("all.csv", jobs.clone()),
    ];
    for (target, expected) in cases {
        lab.write("all.csv", "old\n");
        lab.shell(&format!("gridweave run small.toml --jobs-out {target}")).success();
        assert!(lab.read("all.csv") == expected, "{target}");
    }
}

#[test]
fn results_are_printed_though_the_jobs_cannot_be_written() {
    let lab = Lab::new();
    let finished = lab.run("run small.toml --jobs-out /dev/full");
    assert_eq!(finished.code, Some(1));
    assert!(finished.stderr.contains("cannot write /dev/full"), "{}", finished.stderr);
    assert_eq!(finished.stdout, lab.run("run small.toml").success());
}

#[test]
fn a_report_that_cannot_be_written_leaves_all_the_old_files() {
    const FILES: [&str; 3] = ["out/results.json", "out/results.csv", "out/report.html"];
    let lab = Lab::new();
    let line = "compare small.toml --scheduler local --runs runs --out out";
    lab.run(line).success();
    let old = FILES.map(|file| lab.read(file));
    // The limit, in blocks of 512 bytes, lets the results through and stops the larger report.
    let blocks = old[2].len() / 512 - 2;
    assert!(old[0].len() + 1024 < 512 * blocks);
    let finished =
        lab.shell(&format!("trap '' XFSZ; ulimit -f {blocks}; gridweave {line} --seed 2"));
    assert_eq!(finished.code, Some(1));
    assert!(finished.stderr.contains("cannot write out/report.html"), "{}", finished.stderr);
    assert!(finished.stdout.contains("local"));
    assert!(FILES.map(|file| lab.read(file)) == old);
    assert_eq!(fs::read_dir(lab.path("out")).unwrap().count(), FILES.len());
}
