//! The tables of `docs/results/leaderboard.md`.

use std::collections::BTreeSet;

use statrs::statistics::Statistics;
use xtask::bench::Selection;

use crate::comparison::{Comparisons, File, Reference, Results, Row};
use crate::markdown::{header, row, whole};
use crate::measure::{Result, gridweave};

/// These swamp small sites, which takes long to simulate and wins nowhere.
const BLIND: [&str; 2] = ["random", "round-robin"];

/// The systems that the subject must beat to be worth deploying.
const DEPLOYED: [&str; 2] = ["slurm-federation", "flocking"];

pub(crate) fn against_the_best(selection: &Selection) -> Result {
    let comparisons = Comparisons::new(selection)?;
    let (subject, schedulers) = (&selection.subject, contenders()?);
    let mut by_terms = Vec::from_iter(comparisons.terms.iter().map(|terms| (terms, Vec::new())));
    for (half, federations) in &comparisons.halves {
        let named = format!("`{subject}`");
        let waits = ["Alone", "Yardstick", &named, "Over deployed", "Best other", "Over that"];
        header(
            &[&[half, "Terms"], &waits[..], &["Messages a job", "Sites harmed"]].concat(),
            &[0, 1, 6],
        );
        for (terms, all) in &mut by_terms {
            let mut duels = Vec::new();
            for federation in federations {
                let results = comparisons.rank(federation, terms, &schedulers)?;
                duels.push(print_duel(&federation.name, &terms.name, subject, &results)?);
                all.push(results);
            }
            let [yardstick, deployed, other] =
                [0, 1, 2].map(|at| duels.iter().map(|ratios| ratios[at]).geometric_mean());
            let [yardstick, deployed, other] = [
                format!("*{yardstick:.2} of deployed*"),
                format!("**{deployed:.2}**"),
                format!("**{other:.2}**"),
            ];
            row(&[
                "*Geometric mean*",
                &terms.name,
                "",
                &yardstick,
                "",
                &deployed,
                "",
                &other,
                "",
                "",
            ]);
        }
    }
    print_gains(&by_terms)
}

fn contenders() -> Result<Vec<String>> {
    let listed: serde_json::Value = gridweave(&["list", "--format=json"])?.printed()?;
    let schedulers = listed["scheduler"].as_array().ok_or("`list` shows no schedulers")?;
    let names = schedulers.iter().filter_map(|scheduler| scheduler["name"].as_str());
    Ok(names.filter(|name| !BLIND.contains(name)).map(str::to_owned).collect())
}

/// Gives the yardstick's wait and the subject's over that of the better deployed system, and the subject's
/// over the least of any other that drops no jobs.
fn print_duel(federation: &str, terms: &str, subject: &str, results: &Results) -> Result<[f64; 3]> {
    let (own, alone, yardstick_s) =
        (results.of(subject)?, results.of("local")?, results.yardstick_s()?);
    let others =
        results.ranking.iter().filter(|row| row.policies.scheduler != subject && !row.demoted);
    let rival = others.min_by(|a, b| a.wait_s.mean.total_cmp(&b.wait_s.mean)).unwrap_or(alone);
    let deployed = DEPLOYED.iter().filter_map(|name| results.of(name).ok());
    let deployed_s = deployed.map(|row| row.wait_s.mean).reduce(f64::min).unwrap_or(f64::NAN);
    let [over_deployed, over_rival] = [deployed_s, rival.wait_s.mean].map(|s| own.wait_s.mean / s);
    row(&[
        federation,
        terms,
        &whole(alone.wait_s.mean),
        &whole(yardstick_s),
        &(whole(own.wait_s.mean) + if own.demoted { " and drops jobs" } else { "" }),
        &format!("{over_deployed:.2}"),
        &format!("`{}`", rival.policies.scheduler),
        &format!("{over_rival:.2}"),
        &format!("{:.1}", own.messages_per_job.mean),
        &own.sites_harmed().to_string(),
    ]);
    Ok([yardstick_s / deployed_s, over_deployed, over_rival])
}

/// Each scheduler's wait over that of going alone, as a geometric mean and at its worst, and its share of
/// the yardstick's gain.
fn print_gains(by_terms: &[(&File, Vec<Results>)]) -> Result {
    let Some(first) = by_terms.first().and_then(|(_, all)| all.first()) else { return Ok(()) };
    let titles = by_terms.iter().flat_map(|(terms, _)| [&*terms.name, "Worst", "Of gain"]);
    header(&Vec::from_iter(["Scheduler"].into_iter().chain(titles)), &[0]);
    let names = first.ranking.iter().map(|row| &*row.policies.scheduler);
    for name in BTreeSet::from_iter(names.filter(|&name| name != "local")) {
        let mut cells = vec![format!("`{name}`")];
        for (_, all) in by_terms {
            let (mut ratios, mut gain, mut possible) = (Vec::new(), 0.0, 0.0);
            for results in all {
                let alone_s = results.of("local")?.wait_s.mean;
                let ratio = results.of(name)?.wait_s.mean / alone_s;
                ratios.push(ratio);
                gain += 1.0 - ratio;
                possible += 1.0 - results.yardstick_s()? / alone_s;
            }
            let (mean, worst) = (ratios.iter().geometric_mean(), Statistics::max(&ratios));
            cells.extend([mean, worst].map(|ratio| format!("{ratio:.2}")));
            cells.push(format!("{:.0}%", 100.0 * gain / possible));
        }
        row(&cells);
    }
    Ok(())
}

pub(crate) fn rankings(selection: &Selection) -> Result {
    let comparisons = Comparisons::new(selection)?;
    for terms in &comparisons.terms {
        for federation in comparisons.halves.iter().flat_map(|(_, federations)| federations) {
            let results = comparisons.rank(federation, terms, &[])?;
            let title = format!("{}, {} terms", federation.name, terms.name);
            header(&[&title, "Mean wait", "p99", "Messages a job", "Harmed", "Undone"], &[0]);
            for Reference { name, wait_s, p99_wait_s } in &results.references {
                row(&[
                    &*format!("*{name}*"),
                    &whole(wait_s.mean),
                    &whole(p99_wait_s.mean),
                    "",
                    "",
                    "",
                ]);
            }
            results.ranking.iter().for_each(print_standing);
        }
    }
    Ok(())
}

fn print_standing(standing: &Row) {
    let Row { name, wait_s, p99_wait_s, messages_per_job, undone, .. } = standing;
    let interval = wait_s.ci95.filter(|&half| half > 0.0).map(|half| format!(" ± {}", whole(half)));
    row(&[
        format!("`{}`", name.replace(" + ", "` + `")),
        whole(wait_s.mean) + &interval.unwrap_or_default(),
        whole(p99_wait_s.mean),
        format!("{:.1}", messages_per_job.mean),
        standing.sites_harmed().to_string(),
        whole(undone.mean),
    ]);
}
