//! Every example runs. The label after a block's opening fence says where: see [`Example`].

use std::fs;
use std::path::Path;

use gridweave_harness::scenario::Scenario;

use crate::page::{Block, Page, assert_current, files_under, workspace};
use crate::shell::{BUILT, PARSED, Shell, UNOPTIMIZED};

#[derive(Debug, PartialEq)]
enum Example<'b> {
    /// `sh`: commands that run here, in order, in one folder for each page.
    Commands,
    /// `console`: a command after `$ `, and how its output begins. `...` stands for the rest.
    Session,
    /// `toml`: a scenario that completes all its jobs.
    Scenario,
    /// `LANGUAGE file=NAME`: a file that a later command of the page reads.
    File(&'b str),
    /// `toml cargo`: dependencies on this workspace's crates.
    Dependencies,
    /// `rust`: a doctest, since some crate includes the page in its documentation.
    Rust,
    /// `python`: `python/tests/test_documents.py` runs the blocks of each page in order.
    Python,
    /// `sh slurm`, `sh evalys`, `sh build` and `sh install`: an ignored test below runs them.
    Elsewhere,
    /// `sh bench`: it takes minutes and the real logs, so only its arguments are checked.
    Benchmark,
    /// `text`: a diagram.
    Text,
}

impl<'b> Example<'b> {
    fn of(block: &'b Block) -> Result<Self, String> {
        Ok(match block.label.as_str() {
            "sh" => Self::Commands,
            "console" => Self::Session,
            "toml" => Self::Scenario,
            "toml cargo" => Self::Dependencies,
            "rust" | "rust,no_run" => Self::Rust,
            "python" => Self::Python,
            "sh slurm" | "sh evalys" | "sh build" | "sh install" => Self::Elsewhere,
            "sh bench" => Self::Benchmark,
            "text" if !block.code.lines().any(is_our_command) => Self::Text,
            label => match label.split_once(" file=") {
                Some((_, name)) => Self::File(name),
                None => return Err(format!("no test runs this block, labelled {label:?}")),
            },
        })
    }
}

fn is_our_command(line: &str) -> bool {
    let line = line.trim_start_matches("$ ");
    line.starts_with("gridweave ") || line.starts_with("cargo xtask ")
}

/// Tries a page's blocks in order, and gives the page as it should read.
fn follow(page: &Page) -> Result<String, String> {
    let shell = Shell::new(BUILT).with_samples();
    let (mut text, mut copied) = (String::new(), 0);
    for block in &page.blocks {
        let tried = try_block(page, block, &shell);
        if let Some(session) = tried.map_err(|why| format!("{}: {why}", page.locate(block)))? {
            text += &format!("{}```console\n{session}```", &page.text[copied..block.place.start]);
            copied = block.place.end;
        }
    }
    Ok(text + &page.text[copied..])
}

/// For a session, gives it with the real output.
fn try_block(page: &Page, block: &Block, shell: &Shell) -> Result<Option<String>, String> {
    let code = &block.code;
    match Example::of(block)? {
        Example::Commands => drop(shell.run(code)?),
        Example::Session => return replay(code, shell).map(Some),
        Example::Scenario => complete(code).map_err(|why| why.to_string())?,
        Example::File(name) => {
            let mut later = page.blocks.iter().filter(|b| b.place.start > block.place.start);
            if !later.any(|later| later.label == "sh" && later.code.contains(name)) {
                return Err(format!("no command reads {name}"));
            }
            fs::write(shell.folder().join(name), code).unwrap();
        }
        Example::Dependencies => check_dependencies(code)?,
        Example::Rust if !is_a_doctest(page) => return Err("no crate includes this page".into()),
        Example::Benchmark => drop(Shell::new(PARSED).run(code)?),
        Example::Rust | Example::Python | Example::Elsewhere | Example::Text => {}
    }
    Ok(None)
}

fn replay(session: &str, shell: &Shell) -> Result<String, String> {
    let (prompt, shown) = session.split_once('\n').unwrap_or((session, ""));
    let printed = shell.run(prompt.strip_prefix("$ ").ok_or("a session begins with `$ `")?)?;
    let mut lines = vec![prompt];
    match shown.strip_suffix("...\n") {
        Some(start) => lines.extend(printed.lines().take(start.lines().count()).chain(["..."])),
        None => lines.extend(printed.lines()),
    }
    Ok(lines.join("\n") + "\n")
}

fn complete(scenario: &str) -> Result<(), Box<dyn std::error::Error>> {
    let scenario = Scenario::parse(scenario)?;
    let jobs = scenario.run(&scenario.own_policies()?)?.jobs;
    if jobs.completed < jobs.submitted {
        return Err(format!("only {} of {} jobs complete", jobs.completed, jobs.submitted).into());
    }
    Ok(())
}

fn check_dependencies(manifest: &str) -> Result<(), String> {
    let manifest = manifest.parse::<toml_edit::DocumentMut>().map_err(|why| why.to_string())?;
    for (name, wanted) in manifest["dependencies"].as_table().ok_or("it has no dependencies")? {
        let version = wanted["version"].as_str().unwrap_or_default();
        let is_ours = workspace().join(name.trim_start_matches("gridweave-")).is_dir();
        if !is_ours || !env!("CARGO_PKG_VERSION").starts_with(version) {
            return Err(format!("the workspace has no {name} {version}"));
        }
    }
    Ok(())
}

fn is_a_doctest(page: &Page) -> bool {
    let file = workspace().join(&page.path).canonicalize().unwrap();
    let roots = files_under(Path::new("")).into_iter().filter(|path| path.ends_with("src/lib.rs"));
    roots.map(|root| workspace().join(root)).any(|root| {
        let source = fs::read_to_string(&root).unwrap();
        let included = source.split("doc = include_str!(\"").skip(1);
        let mut paths = included.filter_map(|rest| Some(rest.split_once('"')?.0));
        paths.any(|path| root.with_file_name(path).canonicalize().is_ok_and(|path| path == file))
    })
}

#[track_caller]
fn assert_examples_run(is_chosen: impl Fn(&Path) -> bool) {
    let mut failures = Vec::new();
    for page in Page::all().iter().filter(|page| is_chosen(&page.path)) {
        match follow(page) {
            // Another test may be rewriting this page, which must not be undone.
            Ok(text) if text == page.text => {}
            Ok(text) => assert_current(&page.path, &text),
            Err(failure) => failures.push(failure),
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn the_examples_of_the_guide_run() {
    assert_examples_run(|path| path.starts_with("docs/guide"));
}

#[test]
fn the_examples_of_the_other_pages_run() {
    assert_examples_run(|path| !path.starts_with("docs/guide"));
}

#[test]
fn the_commands_within_sentences_are_understood() {
    let shell = Shell::new(PARSED);
    for page in Page::all() {
        for command in page.spans.iter().filter(|span| is_our_command(span)) {
            let command = command.replace("gridweave help", "gridweave");
            shell.run(&command).unwrap_or_else(|why| panic!("{}: {why}", page.path.display()));
        }
    }
}

#[test]
fn a_block_that_fails_or_that_nothing_runs_is_reported() {
    for (block, complaint) in [
        ("```\ngridweave list\n```", "no test runs"),
        ("```text\n$ gridweave list\n```", "no test runs"),
        ("```sh\ngridweave list --nothing\ntrue\n```", "--nothing"),
        ("```sh\ncargo build\n```", "label this block"),
        ("```sh bench\ncargo xtask bench --nothing\n```", "--nothing"),
        ("```toml\nnothing = 1\n```", "nothing"),
        ("```json file=a.json\n{}\n```", "no command reads"),
        ("```rust\nfn main() {}\n```", "no crate includes"),
    ] {
        let failure = follow(&Page::parse("Cargo.toml".into(), block.into())).unwrap_err();
        assert!(failure.starts_with("Cargo.toml:1: ") && failure.contains(complaint), "{failure}");
    }
}

/// Runs each block that has this label, in a shell of its own.
fn run_all(label: &str, shell: impl Fn() -> Shell) {
    let mut count = 0;
    for page in Page::all() {
        for block in page.blocks.iter().filter(|block| block.label == label) {
            shell().run(&block.code).unwrap_or_else(|why| panic!("{}: {why}", page.locate(block)));
            count += 1;
        }
    }
    assert!(count > 0);
}

#[test]
#[ignore = "needs Slurm: run .ci/slurm.sh"]
fn on_slurm_the_examples_run() {
    run_all("sh slurm", || Shell::new(BUILT));
}

#[test]
#[ignore = "needs evalys: run .ci/evalys.sh"]
fn with_evalys_the_examples_run() {
    run_all("sh evalys", || Shell::new(BUILT).with_samples());
}

#[test]
#[ignore = "builds a crate: run .ci/newcomer.sh"]
fn as_a_newcomer_the_examples_build() {
    run_all("sh build", || Shell::new(UNOPTIMIZED));
}

#[test]
#[ignore = "makes release builds: run .ci/newcomer.sh install"]
fn in_a_clone_the_examples_install() {
    run_all("sh install", || {
        let shell = Shell::new("");
        shell.run(r#"git clone --quiet "$WORKSPACE" ."#).unwrap();
        shell
    });
}

#[test]
fn every_built_in_scenario_is_described() {
    let page = Page::read("docs/reference/scenarios.md");
    for name in gridweave_harness::scenario::BUILT_IN {
        assert!(page.text.contains(&format!("| `{name}` |")), "{name}");
    }
}
