//! The claims about the two games: bargaining, and best replies.

use gridweave_pricing::best_reply;

use super::sweep::{SETTLED, Sweep, TYPICAL, Trial};
use super::system;
use crate::Error;
use crate::papers::Findings;
use crate::stats::Estimate;

/// Plays every pair of reservation values on a grid over the public range.
pub(super) fn bargaining(findings: &mut Findings) -> Result<(), Error> {
    let rules = system::rules().map_err(Error::failure)?;
    let values = || (2..=40).map(|halves| f64::from(halves) / 2.0);
    let (mut games, mut possible, mut deals, mut longest) = (0, 0, 0, 0);
    for (buyer, seller) in values().flat_map(|buyer| values().map(move |seller| (buyer, seller))) {
        let talks = rules.bargain(buyer, seller).map_err(Error::failure)?;
        games += 1;
        possible += usize::from(buyer >= seller);
        deals += usize::from(talks.price.is_some_and(|price| (seller..=buyer).contains(&price)));
        longest = longest.max(talks.offers.len());
    }
    findings.claim(
        "Bargaining reaches a price that both sides can accept, where there is one",
        "section 3.4, which has no rule for stopping where there is none",
        format!(
            "{deals} deals in the {possible} games that allow one; all {games} games ended within \
             {longest} offers"
        ),
        deals == possible,
    );
    Ok(())
}

pub(super) fn equilibrium(sweep: &Sweep, findings: &mut Findings) -> Result<(), Error> {
    let regrets = || sweep.trials().map(|trial| 100.0 * trial.scheme_1.regret);
    let (least, most) = (regrets().fold(f64::MAX, f64::min), regrets().fold(0.0, f64::max));
    findings.claim(
        "Scheme 1 as printed reaches an equilibrium",
        "section 4.1",
        format!(
            "once no fraction moves by more than {SETTLED}, some server could still save \
             {least:.2}% to {most:.1}% of its cost, by market"
        ),
        most < 1e-4,
    );

    let mut rounds: Vec<usize> = sweep.trials().map(|trial| trial.nash.rounds).collect();
    rounds.sort_unstable();
    let regret = sweep.trials().map(|trial| trial.nash.regret).fold(0.0, f64::max);
    findings.our_claim(
        "Servers that each minimize their own cost reach an equilibrium",
        "section 4.1 says so of its own formula; this is with the true best reply",
        format!(
            "all {} markets did, in a median of {} rounds and at most {}; the largest regret is \
             {regret:.0e}",
            rounds.len(),
            rounds[rounds.len() / 2],
            rounds[rounds.len() - 1],
        ),
        regret < 1e-6,
    );

    let losses: Result<Vec<f64>, _> = sweep.at(TYPICAL).map(loss_as_printed).collect();
    let loss = Estimate::of(losses.map_err(Error::failure)?);
    findings.claim(
        "The printed water-filling formula minimizes a server's cost",
        "section 4.1, steps 2 to 8",
        format!(
            "at load {TYPICAL} it costs {:.1}% more than the best reply, which has the available \
             rate under the root",
            loss.scaled(100.0)
        ),
        loss.mean < 1e-9,
    );
    Ok(())
}

/// The mean share by which a server's cost rises if it alone leaves the equilibrium for the
/// printed formula.
fn loss_as_printed(trial: &Trial) -> Result<f64, gridweave_pricing::Error> {
    let (market, equilibrium) = (&trial.market, &trial.nash.allocation);
    let mut total = 0.0;
    for (server, &arrival) in market.arrivals().iter().enumerate() {
        let mut fractions = equilibrium.fractions();
        let (mut available, mut prices) = (Vec::new(), Vec::new());
        for (computer, &rate) in market.rates().iter().enumerate() {
            let left = rate - equilibrium.loads()[computer] + fractions[server][computer] * arrival;
            available.push(left);
            // This price puts the full rate under the root, in place of the available one.
            prices.extend(market.price(server, computer).map(|price| price * rate / left));
        }
        fractions[server] = best_reply(&available, &prices, arrival)?;
        let cost = market.evaluate(&fractions)?.server_costs()[server];
        total += cost / equilibrium.server_costs()[server] - 1.0;
    }
    Ok(total / market.servers() as f64)
}
