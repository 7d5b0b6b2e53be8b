//! Bad scenarios and flags are refused with their cause.

use std::fmt::Write;

use gridweave_harness::Error;
use gridweave_harness::scenario::{Generator, Scenario};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::Folder;
use crate::support::snapshot;

/// Five lines that are right, for a mistake to follow.
const SOUND: &str =
    "[[site]]\nname = \"north\"\ncores = 4\n[[workload]]\ngenerator = \"poisson\"\n";

#[test]
fn a_mistake_in_a_file_is_named_by_line_and_key() {
    let mistakes = [
        "lod = 0.5",
        "load = 0",
        "load = \"0,5\"",
        "load = 1\nLoad = 2",
        "runtime = \"1:30\"",
        "runtime = \"soon\"",
        "site = \"nroth\"",
        "jobs = 10\nduration = \"1h\"",
        "trace = \"jobs.csv\"",
        "load = 1000\nduration = \"999y\"",
        "[[workload]]\ngenerator = \"real\"",
        "[[workload]]\ntrace = \"jobs.csv\"\nuntill = 5",
        "[[site]]\nname = \"north\"\ncores = 1",
        "[[site]]\nname = \"south\"",
        "[[site]]\nname = \"south\"\ncores = -1",
        "[[site]]\nname = \"south\"\ncores = 1\nspeed = 0",
        "[[site]]\nname = \"south\"\ncores = [1, 2]",
        "[[site]]\nname = \"south\"\ncores = 1\ncount = 99999999999",
        "[[job]]\nsubmit = 5",
        "[[job]]\nruntime = 5\ncores = 0",
        "[[fault]]\ncrash = \"north\"",
        "[[fault]]\npartition = [\"north\"]\nduration = 5",
        "[[fault]]\ndishonest = \"north\"\nfailure_rate = 70",
        "[fault]\ncrash = \"north\"",
        "[network]\nlatency = \"2d\"",
        "[discovery]\nk = 2",
        "[discovery]\ntype = \"random-k\"\n\nkk = 2",
        "[discovery]\ntype = \"random-k\"\n\nk = 0",
        "[discovery]\ntype = \"random-k\"\n\nk = \"two\"",
        "[netwrok]",
    ];
    let mut messages = String::new();
    for mistake in mistakes {
        let Err(Error::Input(message)) = Scenario::parse(&format!("{SOUND}{mistake}")) else {
            panic!("{mistake} is not refused as bad input");
        };
        writeln!(messages, "{}\n  => {message}", mistake.replace('\n', " | ")).unwrap();
    }
    snapshot("scenario-mistakes", &messages);
}

#[test]
fn a_mistake_in_the_flags_exits_2_with_its_cause() {
    let folder = Folder::with(&[
        ("s.toml", SOUND),
        ("typo.toml", "[scheduler]\ntype = \"least-wiat\""),
        ("newer.toml", "novelty = 1\nformat = 2"),
        ("empty.toml", "# Nothing yet."),
        ("lost.toml", "\n[[workload]]\ntrace = \"gone.csv\""),
        ("jobs.csv", "job_id,submit,runtime,cores\n1,0,1,1\n"),
    ]);
    for (arguments, cause) in [
        (
            "typo.toml",
            "typo.toml:2: scheduler.type: unknown scheduler `least-wiat`: did you mean `least-wait`?",
        ),
        ("newer.toml", "newer.toml:2: format: this Gridweave reads format 1, not 2"),
        ("empty.toml", "empty.toml: there are no jobs"),
        ("lost.toml", "lost.toml:3: workload[0].trace: "),
        ("hotspot", "did you mean `hot-spot`?"),
        ("jobs.csv", "pass it with `--trace`"),
        ("s.toml --scheduler directory", "`directory` has the role discovery, not scheduler"),
        ("s.toml --scheduler local,random", "`compare` takes several"),
        ("s.toml --set random-k.k=2", "`random-k` is not among the policies that run"),
        ("s.toml --discovery random-k --set discovery.n=2", "`n` is no parameter of `random-k`"),
        ("s.toml --discovery random-k --set random-k.k=0", "--set random-k.k: "),
        ("s.toml --load-factor 0", "must be from 0.001 to 1000"),
        ("s.toml --explain 1001", "no job is called `1001`"),
        ("s.toml --jobs-out s.toml", "it is the input"),
        ("--trace jobs.csv --cores 1 --jobs-out ./jobs.csv", "it is the input"),
        ("--trace jobs.csv --trace jobs.csv --explain 1", "could be `jobs:1` or `jobs-2:1`"),
        ("hot-spot --cores 4", "edit their `cores`"),
    ] {
        let message = folder.gridweave(&format!("run {arguments}")).refusal();
        assert!(message.contains(cause), "{arguments}: {message}");
    }
    assert_eq!(folder.read("s.toml"), SOUND);
}

#[test]
fn a_value_that_is_no_number_is_refused_in_code_too() {
    let mut generator = Generator::realistic();
    generator.load = f64::NAN;
    let error = Scenario::builder().generator(generator).build().unwrap_err();
    assert_eq!(error.to_string(), "workload[0].load: must be from 0.000001 to 1000, not NaN");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn an_absurd_value_gives_a_world_or_an_error(
        line in any::<prop::sample::Index>(),
        value in prop::sample::select(vec![
            "0", "-1", "1e-300", "1e300", "4294967295", "18446744073709551615", "\"\"", "[]", "[[]]",
            "{}", "true", "\"999y\"", "\"east\"", "[0]", "1979-05-27",
        ]),
    ) {
        let mut lines: Vec<_> = super::files::EVERYTHING.lines().map(str::to_owned).collect();
        let line = line.get_mut(&mut lines);
        *line = format!("{} = {value}", line.split('=').next().unwrap());
        match Scenario::parse(&lines.join("\n")).and_then(|scenario| scenario.world(1)) {
            Ok(world) => prop_assert!(world.jobs().len() > 0),
            Err(error) => prop_assert!(matches!(&error, Error::Input(m) if m.starts_with("scenario:"))),
        }
    }
}
