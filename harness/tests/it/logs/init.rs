//! `gridweave init`.

use super::*;

fn two_logs() -> Folder {
    Folder::with(&[
        ("logs/lab.txt", &case_text("sacct-parsable2.txt")),
        ("logs/old.swf", &case_text("jobs.swf")),
        ("study/notes", ""),
    ])
}

#[test]
fn the_scenario_explains_itself() {
    support::snapshot("init", &two_logs().run("init logs/lab.txt logs/old.swf").success());
}

#[test]
fn the_scenario_runs_as_its_logs_do_from_any_folder() {
    let folder = two_logs();
    let reading = "--locks tape --until 1m";
    let direct = folder
        .run(&format!("run --trace logs/lab.txt --trace logs/old.swf {reading} --format json"));
    let direct = direct.json();
    for out in ["study/a.toml", "b.toml", "study/c.json --format json"] {
        folder.run(&format!("init logs/lab.txt logs/old.swf {reading} --out {out}")).success();
        let name = out.split(' ').next().unwrap();
        assert_eq!(folder.run(&format!("run {name} --format json")).json(), direct, "{out}");
    }
    assert!(folder.text("study/a.toml").contains("trace = \"../logs/lab.txt\""));
}

#[test]
fn every_setting_that_is_commented_out_works() {
    let folder = two_logs();
    let text = folder.run("init logs/lab.txt logs/old.swf").success();
    let is_setting = |line: &&str| line.starts_with('[') || line.contains(" = ");
    let lines = text.lines().map(|line| line.strip_prefix("# ").filter(is_setting).unwrap_or(line));
    let edited = lines.collect::<Vec<_>>().join("\n").replace("\"2d\"", "\"2s\"");
    assert!(edited.contains("\n[[fault]]\n") && edited.contains("\nlocks = "), "{edited}");
    std::fs::write(folder.path().join("all.toml"), edited).unwrap();
    assert_eq!(folder.run("run all.toml --format json").json()["jobs"]["submitted"], 48);
}

#[test]
fn any_name_of_a_site_survives() {
    let name = "a\"\n[[fault]]\\ \u{1b}\u{7f}é";
    let log =
        format!("submit,runtime,cores,site\n0,1,1,\"{}\"\n0,1,1,b\n", name.replace('"', "\"\""));
    let folder = Folder::with(&[("log", &log)]);
    folder.run("init log --out s.toml").success();
    assert_eq!(folder.run("run s.toml --format json").json()["sites"][0]["name"], name);
}

#[test]
fn neither_an_edited_scenario_nor_a_log_is_overwritten() {
    let folder = Folder::with(&[("log", &case_text("jobs.csv")), ("s.toml", "seed = 7")]);
    assert!(folder.run("init log --out s.toml").refusal().contains("--force"));
    assert_eq!(folder.text("s.toml"), "seed = 7");
    assert!(folder.run("init log --out log --force").refusal().contains("it is the input"));
    folder.run("init log --out s.toml --force").success();
    assert!(folder.text("s.toml").contains("[[workload]]"));
}
