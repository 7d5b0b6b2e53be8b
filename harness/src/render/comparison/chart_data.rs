//! What the page has of a row beyond its measures, in forms that keep the file small.

use gridweave_core::{Detail, Metrics};
use serde_json::{Value, json};

use crate::ranking::verdict::SiteVerdict;

/// The lending matrix has at most this many rows, so that their names can be read.
const MOST_LENDERS: usize = 16;

/// For each site, its waits alone and shared, the core-hours lent and borrowed, and its verdict as a word
/// and with its reasons.
pub(super) fn sites(sites: &[SiteVerdict]) -> Value {
    let site = |site: &SiteVerdict| {
        let [lent, borrowed] = [site.lent_core_s, site.borrowed_core_s].map(|own| own / 3600.0);
        json!([site.wait_alone_s, site.wait_s, lent, borrowed, site.verdict, site.to_string()])
    };
    sites.iter().map(site).collect()
}

/// Pairs of a wait, and the share of the jobs that waited longer.
pub(super) fn waits(detail: &Detail) -> Value {
    let jobs: u64 = detail.waits.iter().map(|bin| bin.jobs).sum();
    let pairs = detail.waits.iter().filter(|_| jobs > 0).scan(jobs, |later, bin| {
        *later -= bin.jobs;
        Some(json!([short(bin.up_to_s), short(*later as f64 / jobs as f64)]))
    });
    pairs.collect()
}

/// The share of all cores in use, and the jobs that wait, at equal steps of time.
pub(super) fn load(metrics: &Metrics, Detail { load, .. }: &Detail) -> Value {
    let cores: f64 = metrics.sites.iter().map(|site| f64::from(site.cores)).sum();
    json!({
        "step_s": load.step_s,
        "busy": Value::from_iter(load.busy_cores.iter().map(|busy| short(busy / cores))),
        "waiting": Value::from_iter(load.waiting_jobs.iter().copied().map(short)),
    })
}

/// The sites that trade most keep their own rows, and the rest share the last.
pub(super) fn lending(metrics: &Metrics, detail: &Detail) -> Value {
    let sites = &metrics.sites;
    let mut shown: Vec<usize> = (0..sites.len()).collect();
    if sites.len() > MOST_LENDERS {
        let trade = |&site: &usize| sites[site].lent_core_s + sites[site].borrowed_core_s;
        shown.sort_by(|a, b| trade(b).total_cmp(&trade(a)));
        shown.truncate(MOST_LENDERS - 1);
    }
    let mut names: Vec<_> = shown.iter().map(|&site| sites[site].name.clone()).collect();
    if shown.len() < sites.len() {
        names.push(format!("{} others", sites.len() - shown.len()));
    }
    let mut cells = vec![vec![0.0; names.len()]; names.len()];
    for loan in &detail.loans {
        let [lender, borrower] = [loan.lender, loan.borrower].map(|site| {
            shown.iter().position(|&shown| shown == site.index()).unwrap_or(names.len() - 1)
        });
        cells[lender][borrower] += loan.core_s;
    }
    let cells = cells.into_iter().map(|row| row.into_iter().map(core_hours).collect::<Value>());
    json!({"names": names, "core_hours": cells.collect::<Value>()})
}

fn core_hours(core_seconds: f64) -> Value {
    short(core_seconds / 3600.0)
}

/// Four significant digits, or a whole number.
fn short(value: f64) -> Value {
    if value >= 1000.0 || value.fract() == 0.0 {
        return (value.round() as u64).into();
    }
    format!("{value:.3e}").parse::<f64>().ok().into()
}
