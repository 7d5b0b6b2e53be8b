//! What the paper's section 4 says, against what the scenarios gave.

use super::runs::Study;
use super::scenarios::{Scenarios, Seven};
use crate::papers::Findings;
use crate::stats;

/// How many points of RJC from the paper's figure still count as agreement. The paper averaged
/// two runs, and single runs differ by more than this.
const TOLERANCE: f64 = 5.0;

/// The correlation at which one curve is said to follow another.
const FOLLOWS: f64 = 0.9;

pub(super) fn judge(scenarios: &Scenarios, study: &Study<'_>, findings: &mut Findings) {
    isolated(&scenarios.isolated, findings);
    crossed(scenarios, findings);
    efficiency(scenarios, study, findings);
    requests(scenarios, findings);
    findings.note(format!(
        "A figure counts as the paper's within {TOLERANCE} points, doubling is 1.6 to 2.4 times, \
         and one curve follows another at a correlation of {FOLLOWS} or more."
    ));
}

fn isolated(seven: &Seven, findings: &mut Findings) {
    let [none, modest @ .., massive, _] = seven;
    findings
        .claim(
            "With isolated VOs and no friends, a third of the jobs complete",
            "33.02%",
            format!("{:.1}%", none.rjc()),
            (none.rjc().mean - 33.02).abs() <= TOLERANCE,
        )
        .fitted(Some("that the information system tells each node of three others"));
    let gain = greatest(modest.iter().map(|runs| runs.lead_over(none).mean));
    findings.claim(
        "With isolated VOs, Restrict and Optimized growth hardly help",
        "not impressively improved",
        format!("at most {gain:+.1} points"),
        gain <= TOLERANCE,
    );
    let ratio = massive.rjc().mean / none.rjc().mean;
    findings.claim(
        "With isolated VOs, Massive growth about doubles the RJC",
        "almost doubled",
        format!("{:.1}%, or {ratio:.2} times NONE", massive.rjc()),
        (1.6..=2.4).contains(&ratio),
    );
    let fit = correlation(seven, "network_coverage", "rjc");
    findings.claim(
        "With isolated VOs, the RJC follows network coverage",
        "matches exactly",
        format!("a correlation of {fit:.2} over the scenarios"),
        fit >= FOLLOWS,
    );
}

fn crossed(Scenarios { isolated, crossed }: &Scenarios, findings: &mut Findings) {
    let [none, r_d, r_t, o_r, o_t, m_r, m_t] = crossed;
    let gain = none.lead_over(&isolated[0]);
    findings.claim(
        "Crossing VOs without friends helps only slightly",
        "+5 points",
        format!("+{gain:.1} points"),
        (gain.mean - 5.0).abs() <= TOLERANCE,
    );
    let gains = [r_d, r_t].map(|runs| runs.lead_over(none));
    findings.claim(
        "With crossed VOs, Restrict growth adds about 15 points under either dispatch rule",
        "+15 points",
        format!("R-D +{:.1}, R-T +{:.1}", gains[0], gains[1]),
        gains.iter().all(|gain| (gain.mean - 15.0).abs() <= TOLERANCE),
    );
    findings.claim(
        "With crossed VOs, Massive growth completes nearly every job",
        "up to 99%",
        format!("M-R {:.1}%, M-T {:.1}%", m_r.rjc(), m_t.rjc()),
        m_r.rjc().high().max(m_t.rjc().high()) >= 99.0,
    );
    let leads = crossed.iter().zip(isolated).map(|(a, b)| a.lead_over(b).mean);
    let least = leads.fold(f64::INFINITY, f64::min);
    findings.claim(
        "Crossed VOs complete more jobs than isolated ones, whatever the policies",
        "generally better",
        format!("at least {least:+.1} points"),
        least > 0.0,
    );
    let by_growth = m_r.lead_over(r_d).mean;
    let pairs = [(r_t, r_d), (o_t, o_r), (m_t, m_r)];
    let by_dispatch = greatest(pairs.map(|(a, b)| a.lead_over(b).mean.abs()));
    findings.claim(
        "The growth rule matters more than the dispatch rule",
        "higher priority",
        format!("{by_growth:.1} points against at most {by_dispatch:.1}"),
        by_growth > by_dispatch,
    );
    let lead = m_r.lead_over(m_t);
    findings.claim(
        "M-R is the best scenario, ahead of M-T",
        "the best RJC",
        format!("M-R less M-T is {lead:.2} points"),
        lead.low() > 0.0,
    );
}

fn efficiency(scenarios: &Scenarios, study: &Study<'_>, findings: &mut Findings) {
    let best = greatest(scenarios.crossed.iter().map(|runs| runs.percent("ce").mean));
    findings.claim(
        "Community efficiency reaches 42%",
        "42%",
        format!("at most {best:.1}%"),
        (best - 42.0).abs() <= TOLERANCE,
    );
    let share = |job_cores: f64, node_cores: f64| {
        100.0 * 7500.0 * job_cores * 1000.0 / (75.0 * node_cores * 86_400.0)
    };
    let quick = if study.jobs_per_node < 1500 { " This run has fewer jobs still." } else { "" };
    findings.note(format!(
        "CE cannot be 42%. Table 1 has 7,500 jobs of 3 cores and 1,000 s on average, for 75 nodes \
         of 96 cores over 24 hours, so running every job uses {:.1}% of the grid. With every job \
         at 5 cores and every node at 64 it would be {:.1}%.{quick}",
        share(3.0, 96.0),
        share(5.0, 64.0),
    ));
}

fn requests(scenarios: &Scenarios, findings: &mut Findings) {
    let Scenarios { isolated, crossed } = scenarios;
    let fits = [isolated, crossed].map(|seven| correlation(seven, "requests", "rjc"));
    findings.claim(
        "The RJC follows the number of REQUESTs",
        "corresponds very well",
        format!("correlations of {:.2} isolated and {:.2} crossed", fits[0], fits[1]),
        fits.iter().all(|&fit| fit >= FOLLOWS),
    );
    let sent = |seven: &Seven| seven.iter().map(|runs| runs.total("requests").mean).sum::<f64>();
    let ratio = sent(crossed) / sent(isolated);
    findings.claim(
        "Crossed VOs send many more REQUESTs",
        "much more",
        format!("{ratio:.1} times as many"),
        ratio >= 2.0,
    );
    let [cfc, network] =
        ["cfc_coverage", "network_coverage"].map(|of| correlation(crossed, "requests", of));
    findings.claim(
        "With crossed VOs, REQUESTs follow CFC coverage more closely than network coverage",
        "matches CFC coverage better",
        format!("correlations of {cfc:.2} and {network:.2}"),
        cfc > network,
    );
}

fn greatest(values: impl IntoIterator<Item = f64>) -> f64 {
    values.into_iter().fold(f64::NEG_INFINITY, f64::max)
}

/// Pearson's, between two metrics' means over the scenarios.
fn correlation(seven: &Seven, first: &str, second: &str) -> f64 {
    let means = |metric| seven.each_ref().map(|runs| runs.total(metric).mean);
    stats::correlation(&means(first), &means(second))
}
