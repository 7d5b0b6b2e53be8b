//! Each kind of option, on jobs whose waits can be worked by hand.

use serde_json::json;

use super::{assert_close, choice, daily, number, option, options, replay, study, with_log};
use crate::support::Folder;

/// On four cores these wait 0, 1, 2 and 3 hours, four jobs each.
fn sixteen_a_day() -> String {
    daily("runtime,estimate,cores,user,site", &[(16, "3600,3600,1,ann,north")])
}

#[test]
fn a_limit_is_raised_where_no_purchase_would_help() {
    let folder =
        with_log(&sixteen_a_day(), "site = [{ name = 'north', cores = 16, per_user.cores = 4 }]");
    let study = study(&folder, "");
    assert_eq!(
        (&study["choice"], number(&choice(&study)["wait_s"]["mean"])),
        (&json!("limits times 4"), 0.0)
    );
    assert_close(number(&study["causes_s"]["limit"]), 5400.0);
    assert_close(number(&option(&study, "limits times 2")["wait_s"]["mean"]), 1800.0);
    assert_eq!(option(&study, "limits times 16")["tied"], true);
    assert!(
        options(&study).filter(|own| own["kind"] == "buy").all(|own| own["verdict"] == "trifle")
    );
    assert!(folder.0.path().join("out/deploy/north").is_dir());
}

#[test]
fn partitions_are_joined_and_nodes_are_bought_by_kind() {
    let site = "[[site]]\nname = 'north'\n\
        nodes = [{ names = 'a[1-2]', cores = 2 }, { names = 'b[1-3]', cores = 4 }, { names = 'g1', cores = 4, gpus = 1 }]\n\
        partition = [{ name = 'a', nodes = 'a[1-2]' }, { name = 'b', nodes = 'b[1-3]' }, { name = 'g', nodes = 'g1' }]";
    let folder =
        with_log(&daily("runtime,estimate,cores,partition", &[(16, "3600,3600,1,a")]), site);
    let study = study(&folder, "");
    assert_eq!(study["choice"], "joined partitions");
    assert_eq!(replay(&folder, choice(&study))["wait_s"]["mean"], 0.0);
    let doubled = option(&study, "buy 2 nodes like a1");
    assert_eq!(
        (number(&doubled["wait_s"]["mean"]), number(&doubled["extra_cores"])),
        (1800.0, 4.0)
    );
    assert_eq!(option(&study, "buy 1 node like g1")["extra_gpus"], 1);
}

#[test]
fn an_option_that_refuses_jobs_says_so_and_cannot_win() {
    let log = daily("runtime,estimate,cores", &[(1, "36000,36000,4"), (4, "600,600,1")]);
    let scenario = "site = [{ name = 'north', cores = 4, partition = [{ name = 'all' }] }]\n\
        option = [{ name = 'short', set = { 'site.north.partition[0].time_limit' = '1h' } }]";
    let study = study(&with_log(&log, scenario), "");
    let short = option(&study, "short");
    assert_eq!((&short["verdict"], number(&short["jobs_refused"])), (&json!("refuses_jobs"), 20.0));
    assert!(short["description"].as_str().unwrap().contains("refuse 20 of the jobs"));
    assert_eq!(
        (number(&short["wait_s"]["today"]), number(&short["wait_s"]["mean"])),
        (36_000.0, 0.0)
    );
    assert_ne!(study["choice"], "short");
}

#[test]
fn money_and_energy_follow_from_the_prices_and_from_no_others() {
    let sites = "site = [{ name = 'north', cores = 4, power = { idle = 10, busy = 30 } }]\n\
        option = [{ name = 'rack', set.site.north.cores = 8 }, { name = 'gift', set.cores = 16, yearly_cost = 7 }]\n";
    let unpriced = study(&with_log(&sixteen_a_day(), sites), "");
    assert!(options(&unpriced).all(
        |own| own["kind"] != "cloud" && own["yearly_cost"].is_null() == (own["name"] != "gift")
    ));

    let costs = "costs = { currency = 'EUR', core_year = 80, cloud_core_hour = 0.5, kwh = 0.25 }";
    let folder = with_log(&sixteen_a_day(), &format!("{sites}{costs}"));
    let (study, year_h) = (study(&folder, ""), 8766.0);
    // The jobs come over 19 days.
    let (rack, logs_a_year) = (option(&study, "rack"), year_h / (19.0 * 24.0));
    assert_close(number(&rack["yearly_kwh"]), 8.0 * 0.01 * year_h + 320.0 * 0.02 * logs_a_year);
    let cost = 4.0 * 80.0 + 0.25 * 4.0 * 0.01 * year_h;
    assert_close(number(&rack["yearly_cost"]), cost);
    assert_close(number(&rack["cost_per_hour_saved"]), cost / (320.0 * logs_a_year));
    assert_eq!((&study["choice"], number(&choice(&study)["yearly_cost"])), (&json!("gift"), 7.0));

    let cloud = option(&study, "rent up to 8 cores");
    let rented = number(&replay(&folder, cloud)["sites"][1]["rented_core_h"]) * logs_a_year;
    assert_close(number(&cloud["yearly_rented_core_h"]), rented);
    let saved_kwh = number(&option(&study, "today")["yearly_kwh"]) - number(&cloud["yearly_kwh"]);
    assert_close(number(&cloud["yearly_cost"]), 0.5 * rented - 0.25 * saved_kwh);
}

#[test]
fn cores_not_bought_go_to_the_site_that_needs_them() {
    let log =
        sixteen_a_day() + &daily("", &[(1, "3600,3600,1,bob,south")]).replacen("submit,\n", "", 1);
    let sites = "site = [{ name = 'north', cores = 4 }, { name = 'south', cores = 200 }]";
    let folder = with_log(&log, sites);
    let study = study(&folder, "");
    assert_eq!(choice(&study)["kind"], "share");
    // With 15 cores one job in 17 would wait an hour, which is longer than under sharing.
    assert!(number(&study["recommendation"]["wait_s"]["mean"]) < 3600.0 / 17.0);
    assert_eq!(study["equivalent_cores"], 12);
    assert_eq!([0, 1].map(|site| &study["equivalent_sites"][site]["extra_cores"]), [12, 0]);
    let [north, south] = [0, 1].map(|site| &choice(&study)["sites"][site]);
    assert_eq!([&north["verdict"], &south["verdict"]], ["gains", "same"]);
    // Twelve jobs a day move, and are taken to run 1.1 times as long there.
    assert_close(number(&north["borrowed_core_h"]), 12.0 * 20.0 * 1.1);
    assert_close(number(&south["lent_core_h"]), 12.0 * 20.0 * 1.1);
}

#[test]
fn terms_are_assumed_key_by_key() {
    let scenario = "site = [{ name = 'a', cores = 8, sharing.lend_at_most = 0.75 }, { name = 'b', cores = 8 }]\n\
        workload = [{ generator = 'poisson', jobs = 100, load = 0.1 }]";
    let folder = Folder::with(&[("s.toml", scenario)]);
    assert_eq!(study(&folder, "")["model"]["assumed_terms"], true);
    let studied =
        gridweave_harness::scenario::Scenario::open(folder.0.path().join("out/studied.toml"));
    let world = studied.unwrap().world(1).unwrap();
    let [a, b] = [0, 1].map(|site| &world.sites()[site].sharing);
    assert_eq!((a.lend_at_most, b.lend_at_most), (0.75, 0.25));
    assert!(a.reclaim_after.is_some() && a.reclaim_after == b.reclaim_after);
}

#[test]
fn a_term_that_the_system_lacks_is_shown_beside_the_nearest() {
    let sites = "site = [{ name = 'north', cores = 4 }, { name = 'south', cores = 64 }]\nsharing.reclaim_after = '30m'";
    let study = study(&with_log(&sixteen_a_day(), sites), "--system slurm");
    assert_eq!(option(&study, "share on the terms as given")["verdict"], "not_deployable");
    assert_eq!(
        (&study["choice"], &study["deployable"]["name"]),
        (&study["best_share"], &json!("slurm-federation"))
    );
}

#[test]
fn a_gain_that_needs_true_runtimes_is_tried_without_them() {
    let log = daily("runtime,cores", &[(1, "3000,4"), (1, "2800,4"), (6, "900,4")]);
    let study = study(&with_log(&log, "site = [{ name = 'north', cores = 4 }]"), "");
    let change = &choice(&study)["change"];
    assert!(number(&change["mean"]) < number(&change["less_kind"]), "{change}");
    assert!(study["assumptions"].to_string().contains("no estimate"));
}

#[test]
fn mistakes_in_options_and_prices_are_refused_by_name() {
    let mistakes = [
        ("option = [{ name = 'x', set = { 'site.nort.cores' = 8 } }]", "did you mean `north`"),
        ("option = [{ name = 'x', set = { load = 0.5 } }]", "same jobs"),
        ("option = [{ name = 'x', set = { 'multifactor.age' = 1 } }]", "not among the policies"),
        ("option = [{ name = 'today', set = { cores = 8 } }]", "option[0].name"),
        ("option = [{ name = 'x', set = {} }]", "must have a key"),
        ("costs.core_year = -1", "costs.core_year"),
    ];
    for (mistake, words) in mistakes {
        let folder = with_log(
            &sixteen_a_day(),
            &format!("site = [{{ name = 'north', cores = 4 }}]\n{mistake}"),
        );
        let refusal = folder.gridweave("study s.toml").refusal();
        assert!(refusal.contains(words), "{refusal}");
    }
}

#[test]
fn scenarios_are_ranked_on_the_jobs_that_the_first_can_run() {
    let log = daily("runtime,cores,site", &[(16, "3600,1,north"), (1, "60,8,north")]);
    let file = |sites: &str| format!("workload = [{{ trace = 'jobs.csv' }}]\nsite = [{sites}]");
    let folder = Folder::with(&[
        ("jobs.csv", &log),
        ("before.toml", &file("{ name = 'north', cores = 4 }")),
        ("after.toml", &file("{ name = 'spare', cores = 1 }, { name = 'north', cores = 8 }")),
        (
            "other.toml",
            &file("{ name = 'north', cores = 8 }").replace("csv'", "csv', until = '5d'"),
        ),
    ]);
    let results =
        folder.gridweave("compare before.toml after.toml --periods 4 --out c --format json").json();
    let rows = [0, 1].map(|rank| &results["ranking"][rank]);
    assert_eq!(rows.map(|row| &row["name"]), ["after.toml", "before.toml"]);
    assert_eq!(rows.map(|row| number(&row["same_jobs"]["wait_s"]["mean"])), [1800.0, 5400.0]);
    assert_eq!(rows[0]["sites"][0]["name"], "north");
    assert!(folder.gridweave("compare before.toml other.toml").refusal().contains("the same jobs"));
}
