//! Choosing each site's rules: the log suggests them, and replays decide, one kind at a time.

use gridweave_core::{Choice, Role};

use super::limits::UserLimits;
use super::machine::{Freedom, Machine};
use super::model::{Backfill, Model, orders};
use super::replays::{Replays, pairs, within};
use super::standstills::{self, Standstill};
use crate::Error;
use crate::output::Cell;
use crate::scenario::Scenario;
use crate::study::agreement::{Figures, Pair};
use crate::study::recorded::History;

/// At a site with fewer recorded waits, only a size that they contradict is changed.
pub(super) const FEWEST_JOBS: usize = 30;

/// Each rule must lower the loss by this share, and by this much more.
const PRICE: (f64, f64) = (0.03, 0.003);

/// How many orders, and how many ways to backfill, are tried again once the other rules have changed.
const SHORTLIST: usize = 3;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Stage {
    Machine,
    Limits,
    Calendar,
    Order,
    Backfill,
}

impl Stage {
    pub(super) const ROUND: [Self; 5] =
        [Self::Machine, Self::Limits, Self::Calendar, Self::Order, Self::Backfill];

    fn label(self) -> &'static str {
        match self {
            Self::Machine => "fitting sizes and partitions",
            Self::Limits => "fitting limits on users",
            Self::Calendar => "fitting outages",
            Self::Order => "fitting the order",
            Self::Backfill => "fitting backfilling",
        }
    }
}

/// One site's model, and its rivals. What the site's own keys or files say has none.
pub(super) struct Search {
    pub(super) model: Model,
    freedom: Freedom,
    machines: Vec<Machine>,
    may_limit: bool,
    standstills: Vec<Standstill>,
    orders: Vec<Option<Choice>>,
    backfills: Vec<Backfill>,
}

impl Search {
    pub(super) fn new(given: &Scenario, index: usize, is_guessed: bool) -> Self {
        let (spec, table) = (given.spec(), &given.spec().site[index]);
        let is_open = |role| {
            table.cluster.is_none()
                && !table.policies.contains_key(&role)
                && !spec.policies.contains_key(&role)
        };
        let has_backfill = spec.queue.is_some() || table.queue.is_some() || table.passes.is_some();
        let may_backfill =
            !has_backfill && is_open(Role::BackfillOrder) && is_open(Role::Predictor);
        let has_layout =
            table.cluster.is_some() || table.nodes.is_some() || table.partition.is_some();
        let may_get_nodes = !has_layout
            && table.outage.is_none()
            && table.reservation.is_none()
            && spec.extra_cores == 0;
        Self {
            model: Model::default(),
            freedom: Freedom { may_get_nodes, is_guessed },
            machines: Vec::new(),
            may_limit: table.per_user.is_none(),
            standstills: Vec::new(),
            orders: if is_open(Role::Priority) { orders() } else { Vec::new() },
            backfills: if may_backfill { Backfill::all() } else { Vec::new() },
        }
    }

    /// Reads the rivals off a history.
    pub(super) fn read(&mut self, given: &Scenario, index: usize, history: &History<'_>) {
        let site = &given.sites()[index];
        self.model.has_dependencies =
            site.cluster.is_none() && history.jobs.iter().any(|ran| ran.job.has_gate());
        if history.jobs.len() < FEWEST_JOBS {
            self.model.machine = Machine::given(site, history);
            return;
        }
        self.machines = Machine::candidates(site, history, self.freedom);
        self.standstills = standstills::find(history);
        let calendar = site.cluster.iter().flat_map(|own| {
            let reserved = own.reservations.iter().map(|own| (own.at, own.duration));
            reserved.chain(own.outages.iter().map(|own| (own.at, own.duration)))
        });
        self.standstills.retain(|own| {
            !calendar.clone().any(|(at, duration)| own.ends_with(at + duration, history.slack))
        });
        self.model.standstills.clone_from(&self.standstills);
    }

    /// The model with each rule of one kind. Of those that do equally well, the first wins.
    fn rivals(&self, stage: Stage, history: &History<'_>) -> Vec<Model> {
        let own = || self.model.clone();
        match stage {
            _ if history.jobs.len() < FEWEST_JOBS => Vec::new(),
            Stage::Machine => Vec::from_iter(
                self.machines.iter().cloned().map(|machine| Model { machine, ..own() }),
            ),
            Stage::Limits if self.may_limit => {
                let all =
                    UserLimits::candidates(history, self.model.machine.step.map_or(1, u32::from));
                all.into_iter().map(|limits| Model { limits, ..own() }).collect()
            }
            Stage::Limits => Vec::new(),
            Stage::Calendar => {
                let sudden = self.standstills.iter().map(|own| own.without_warning()).collect();
                let calendars = [self.standstills.clone(), sudden, Vec::new()];
                let fewer_eras = (0..self.model.machine.eras.len()).map(|left_out| {
                    let mut model = own();
                    model.machine.eras.remove(left_out);
                    model
                });
                calendars
                    .into_iter()
                    .map(|standstills| Model { standstills, ..own() })
                    .chain(fewer_eras)
                    .collect()
            }
            Stage::Order => {
                Vec::from_iter(self.orders.iter().cloned().map(|order| Model { order, ..own() }))
            }
            Stage::Backfill => {
                Vec::from_iter(self.backfills.iter().map(|&backfill| Model { backfill, ..own() }))
            }
        }
    }

    /// Takes the best of the rivals, each of which comes with its figures and its loss.
    fn choose(&mut self, stage: Stage, mut rivals: Vec<(Model, Figures, f64)>) {
        let score = |(model, _, loss): &(Model, _, f64)| {
            loss + model.rules() as f64 * (PRICE.0 * loss + PRICE.1)
        };
        let plain = rivals.first().map(|rival| rival.1);
        let simplest = rivals.first().map(|rival| rival.0.clone());
        if let Some(plain) = plain.filter(|_| stage != Stage::Calendar) {
            let least = least_correlation(stage, plain);
            let mut is_first = true;
            rivals.retain(|own| std::mem::take(&mut is_first) || own.1.rank_correlation >= least);
        }
        rivals.sort_by(|a, b| score(a).total_cmp(&score(b)));
        let (Some((best, figures, _)), Some(plain)) = (rivals.first(), plain) else { return };
        self.model = best.clone();
        let [own, plain] =
            [*figures, plain].map(|own| Cell::fixed(own.rank_correlation.unwrap_or(0.0), 2));
        let evidence = |rival| {
            format!(
                "it replays the log best, with a rank correlation of {own} against {plain} for {rival}"
            )
        };
        let kept = simplest.iter().chain(rivals.iter().map(|rival| &rival.0).take(SHORTLIST - 1));
        match stage {
            Stage::Order => {
                self.model.evidence[0] = evidence("the order of submission");
                self.orders = kept.map(|model| model.order.clone()).collect();
            }
            Stage::Backfill => {
                self.model.evidence[1] = evidence("plain EASY");
                self.backfills = kept.map(|model| model.backfill).collect();
            }
            _ => {}
        }
    }
}

/// Waiting that nothing explains favors any rule that lengthens the waits. So no rule may rank the jobs' waits worse than
/// the `plain` model does, and one of the queue, which the log gives no other sign of, must do better by more than chance.
fn least_correlation(stage: Stage, plain: Figures) -> Option<f64> {
    let correlation = plain.rank_correlation?;
    let error = (1.0 - correlation * correlation) / (plain.jobs as f64).sqrt();
    Some(
        correlation
            + if matches!(stage, Stage::Order | Stage::Backfill) { 2.0 * error } else { -error },
    )
}

/// Runs one stage at every site.
pub(super) fn run(
    stage: Stage,
    searches: &mut [Search],
    given: &Scenario,
    histories: &[History<'_>],
    replays: &mut Replays<'_>,
) -> Result<(), Error> {
    let rivals = Vec::from_iter(
        searches.iter().zip(histories).map(|(own, history)| own.rivals(stage, history)),
    );
    let tables = rivals
        .iter()
        .enumerate()
        .map(|(site, own)| Vec::from_iter(own.iter().map(|model| model.write(given, site).table)));
    let waits = replays.waits(stage.label(), &Vec::from_iter(tables))?;
    for (((search, history), rivals), waits) in
        searches.iter_mut().zip(histories).zip(rivals).zip(waits)
    {
        let judged = rivals.into_iter().zip(waits).map(|(model, waits)| {
            let waits = within(&waits, history);
            let figures = Figures::of(pairs(waits));
            // No fit is worth a job that really ran.
            let loss = loss(pairs(waits), figures, history) + (waits.len() as u64 - figures.jobs) as f64;
            tracing::debug!(?stage, loss, ?figures, keys = %serde_json::json!(model.write(given, 0).keys));
            (model, figures, loss)
        });
        search.choose(stage, judged.collect());
    }
    Ok(())
}

/// How far the replay is from making the right jobs wait, and for the right time. It is 0 at best.
///
/// The second part is the Hellinger distance between the waits, so a rule that only lengthens them gains nothing.
pub(super) fn loss(
    pairs: impl Iterator<Item = Pair>,
    figures: Figures,
    history: &History<'_>,
) -> f64 {
    let slack_s = history.slack.as_secs_f64();
    let (apart, all) = pairs.fold((0.0, slack_s), |(apart, all), (recorded_s, simulated_s)| {
        let (a, b) = (recorded_s + slack_s, simulated_s + slack_s);
        (apart + a + b - 2.0 * (a * b).sqrt(), all + a + b)
    });
    (1.0 - figures.rank_correlation.unwrap_or(0.0)) + (apart / all).max(0.0).sqrt()
}
