//! How a study is run: whole, resumed and in shards.

use super::{number, options, study};
use crate::support::Folder;

const PAIR: &str = "site = [{ name = 'busy', cores = 8 }, { name = 'calm', cores = 16 }]\n\
    workload = [{ generator = 'poisson', site = 'busy', duration = '40h', load = 1.2 }, \
    { generator = 'poisson', site = 'calm', duration = '40h', load = 0.2 }]\n";

#[test]
fn shards_and_saved_runs_give_the_study_that_one_process_gives() {
    let whole = study(&Folder::with(&[("s.toml", PAIR)]), "--threads 1");
    let folder = Folder::with(&[("s.toml", PAIR)]);
    for shard in ["0/2", "1/2"] {
        assert!(number(&study(&folder, &format!("--shard {shard}"))["runs"]) > 0.0);
    }
    let finished = folder.gridweave("study s.toml --scheduler local --out out --format json");
    assert!(finished.stderr.contains("resuming"), "{}", finished.stderr);
    assert_eq!(finished.json(), whole);
}

#[test]
fn an_option_that_has_clearly_lost_gets_no_more_seeds() {
    let study = study(&Folder::with(&[("s.toml", PAIR)]), "--seeds 7");
    assert!(options(&study).any(|own| own["seeds"] == 1));
    assert!(options(&study).filter(|own| own["leads"] == true).all(|own| own["seeds"] == 7));
}

#[test]
fn the_terminal_shows_each_site_if_it_is_asked_to() {
    let folder = Folder::with(&[("s.toml", PAIR)]);
    let study = |flags| {
        folder.gridweave(&format!("study s.toml --scheduler local --runs r {flags}")).success()
    };
    assert!(!study("").contains("wait alone"));
    let text = study("--sites");
    assert!(text.contains("Each site under") && text.contains("\ncalm "), "{text}");
    assert!(study("--sites --format csv").starts_with("rank,name,load_factor,site,"));
}

#[test]
fn sites_that_cannot_help_each_other_are_kept_apart() {
    let study = study(&Folder::with(&[("s.toml", &format!("{PAIR}sharing.movable = 0"))]), "");
    assert_eq!(study["recommendation"]["policies"]["scheduler"], "local");
    assert_eq!(study["equivalent_cores"], 0);
    assert!(
        options(&study).filter(|own| own["kind"] == "share").all(|own| own["verdict"] == "trifle")
    );
}
