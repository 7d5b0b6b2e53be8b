//! The tables of `docs/results/leaderboard.md`.

use statrs::statistics::Statistics;
use xtask::bench::Selection;

use crate::comparison::{Comparisons, Row};
use crate::markdown::{header, row, whole};
use crate::measure::{Result, gridweave};

/// These swamp small sites, which takes long to simulate and wins nowhere.
const BLIND: [&str; 2] = ["random", "round-robin"];

pub(crate) fn against_the_best(selection: &Selection) -> Result {
    let comparisons = Comparisons::new(selection)?;
    let (subject, schedulers) = (&selection.subject, contenders()?);
    for (half, federations) in &comparisons.halves {
        let named = format!("`{subject}`");
        let waits = ["Alone", &named, "Best other", "Its wait", "Ratio"];
        header(
            &[&[half, "Terms"], &waits[..], &["Messages a job", "Sites worse"]].concat(),
            &[0, 1, 4],
        );
        let mut ratios = Vec::new();
        for terms in &comparisons.terms {
            for federation in federations {
                let ranking = comparisons.rank(federation, terms, &schedulers)?;
                ratios.push(print_duel(&federation.name, &terms.name, subject, &ranking)?);
            }
        }
        println!("\nThe ratios have a geometric mean of {:.2}.", ratios.geometric_mean());
    }
    Ok(())
}

fn contenders() -> Result<Vec<String>> {
    let listed: serde_json::Value = gridweave(&["list", "--format=json"])?.printed()?;
    let schedulers = listed["scheduler"].as_array().ok_or("`list` shows no schedulers")?;
    let names = schedulers.iter().filter_map(|scheduler| scheduler["name"].as_str());
    Ok(names.filter(|name| !BLIND.contains(name)).map(str::to_owned).collect())
}

/// Gives the subject's wait over the least of any other that drops no jobs.
fn print_duel(federation: &str, terms: &str, subject: &str, ranking: &[Row]) -> Result<f64> {
    let find = |name: &str| {
        let found = ranking.iter().find(|row| row.policies.scheduler == name);
        found.ok_or_else(|| format!("`{name}` is not in the ranking of {federation}"))
    };
    let (own, alone) = (find(subject)?, find("local")?);
    let others = ranking.iter().filter(|row| row.policies.scheduler != subject && !row.demoted);
    let rival = others.min_by(|a, b| a.wait_s.mean.total_cmp(&b.wait_s.mean)).unwrap_or(alone);
    let ratio = own.wait_s.mean / rival.wait_s.mean;
    row(&[
        federation,
        terms,
        &whole(alone.wait_s.mean),
        &whole(own.wait_s.mean),
        &format!("`{}`", rival.policies.scheduler),
        &whole(rival.wait_s.mean),
        &format!("{ratio:.2}{}", if own.demoted { " and drops jobs" } else { "" }),
        &format!("{:.1}", own.messages_per_job.mean),
        &own.sites_worse().to_string(),
    ]);
    Ok(ratio)
}

pub(crate) fn rankings(selection: &Selection) -> Result {
    let comparisons = Comparisons::new(selection)?;
    for terms in &comparisons.terms {
        for federation in comparisons.halves.iter().flat_map(|(_, federations)| federations) {
            let ranking = comparisons.rank(federation, terms, &[])?;
            let title = format!("{}, {} terms", federation.name, terms.name);
            header(&[&title, "Mean wait", "p99", "Messages a job", "Worse", "Undone"], &[0]);
            ranking.iter().for_each(print_standing);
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
        standing.sites_worse().to_string(),
        whole(undone.mean),
    ]);
}
