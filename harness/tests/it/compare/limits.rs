//! What is past a limit is refused before its memory is taken.
#![cfg(target_os = "linux")]

use super::Lab;

/// The refusal of a command that has 600 MB of address space.
#[track_caller]
fn refusal(lab: &Lab, line: &str) -> String {
    lab.shell(&format!("ulimit -v 600000; gridweave {line}")).refusal()
}

#[test]
fn sweeps_are_counted_before_they_are_multiplied() {
    let lab = Lab::new();
    let line = "compare small.toml --scheduler nash --sweep nash.partners=1..9000";
    // The two references count as well.
    let cases = [
        ("--sweep nash.rungs=2..9001", "make 81,000,002 runs"),
        ("--sweep nash.rungs=2..101 --seeds 2", "make 1,800,004 runs"),
        ("--sweep nash.rungs=2..101 --sweep load=1,2,3", "make 2,700,006 runs"),
    ];
    for (flags, expected) in cases {
        let message = refusal(&lab, &format!("{line} {flags}"));
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn many_ranges_in_one_sweep_are_refused() {
    let lab = Lab::new();
    let ranges: Vec<_> = (1..5000).map(|at| format!("{at}0000..{at}9999")).collect();
    let sweep = format!("[compare.sweep]\nrandom-k.k = '{}'\n", ranges.join(","));
    lab.write("many.toml", &format!("{}{sweep}", super::SMALL));
    let message = refusal(&lab, "compare many.toml");
    assert!(message.contains("limit of 1,000,000 runs"), "{message}");
}

#[test]
fn a_thousand_years_of_jobs_are_refused() {
    let lab = Lab::new();
    let sites = "site = [{name = 's', count = 4, cores = 16}]";
    lab.write(
        "long.toml",
        &format!("{sites}\nworkload = [{{generator = 'realistic', duration = '365000d'}}]"),
    );
    for command in ["run", "compare", "check"] {
        let message = refusal(&lab, &format!("{command} long.toml"));
        assert!(message.contains("long.toml:2") && message.contains("100,000,000"), "{message}");
    }
}
