//! A site's reservations and outages, by date or by offset.

use std::num::NonZeroU32;
use std::sync::Arc;

use gridweave_core::{Cluster, Outage, Request, Reservation, Span};
use jiff::SignedDuration;
use jiff::civil::DateTime;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::dates::{Dates, clamped, signed};
use super::invalid::Invalid;
use super::nodes::NodeNames;
use super::values::is_default;
use crate::input::{KeyPath, OneOrMore, Word, one_or_many, word};
use crate::slurm_conf::{Closure, Purpose};

/// What a site's logged jobs show.
#[derive(Debug, Default)]
pub(crate) struct Logged {
    /// When the last of them ended.
    pub(crate) until: Span,
    /// Whether any has no time limit.
    pub(crate) has_endless_jobs: bool,
    pub(crate) runs: Vec<LoggedRun>,
}

/// A job as it really ran.
#[derive(Debug)]
pub(crate) struct LoggedRun {
    /// If the log has it.
    pub(crate) start: Option<Span>,
    pub(crate) estimate: Span,
    pub(crate) cores: u32,
    pub(crate) request: Arc<Request>,
}

/// The most times that one reservation may come.
const MOST_TIMES: u32 = 10_000;

/// Adds a folder's reservations and outages to its cluster.
pub(crate) fn add_closures(
    cluster: &mut Cluster,
    calendar: &[Closure],
    dates: &Dates,
    logged: &Logged,
) {
    let since_zero = |local| {
        let date = dates.zone.to_timestamp(local);
        date.map_or(SignedDuration::MAX, |date| date.duration_since(dates.zero))
    };
    for closure in calendar {
        for (start, end) in times_of(closure, since_zero(closure.start), logged.until) {
            let end = end.map_or(SignedDuration::MAX, since_zero);
            let Some(period) = after_zero(since_zero(start), end) else { continue };
            let nodes = closure.nodes.clone();
            match &closure.purpose {
                // It would have kept every job with no time limit off its nodes, so it was made later.
                Purpose::Reserved(_) if logged.has_endless_jobs && period.0 >= logged.until => {}
                Purpose::Reserved(name) => {
                    cluster.reservations.push(reservation(name, period, nodes, None))
                }
                // A job that the replay brings too late to its nodes must not wait for longer than the log lasts.
                Purpose::Drained if period.0 + period.1 > logged.until + Span::from_hours(24) => {
                    cluster.outages.push(outage(
                        true,
                        (period.0, Span::LIMIT - period.0),
                        nodes,
                        None,
                    ))
                }
                Purpose::Drained => cluster.outages.push(outage(true, period, nodes, None)),
            }
        }
    }
}

/// Each time that a closure comes, in local time. Slurm shows only the next time of one that repeats,
/// which is `shown` after time 0, so it is taken to have come all the while from then `until` the log ends.
fn times_of(
    closure: &Closure,
    shown: SignedDuration,
    until: Span,
) -> Vec<(DateTime, Option<DateTime>)> {
    let Some((every, end)) =
        closure.every.filter(|every| !every.is_zero()).map(signed).zip(closure.end)
    else {
        return vec![(closure.start, closure.end)];
    };
    let turns_until =
        |time: SignedDuration| time.saturating_sub(shown).div_duration_f64(every).floor() as i32;
    let turns = turns_until(SignedDuration::ZERO).saturating_sub(1)..=turns_until(signed(until));
    let moved = |turn: i32| {
        let by = every.checked_mul(turn)?;
        Some((closure.start.checked_add(by).ok()?, Some(end.checked_add(by).ok()?)))
    };
    turns.take(MOST_TIMES as usize).filter_map(moved).collect()
}

/// The beginning and the length of the part of a period that a run can meet.
fn after_zero(start: SignedDuration, end: SignedDuration) -> Option<(Span, Span)> {
    let (start, end) = (clamped(start), clamped(end));
    (start < end).then(|| (start, end - start))
}

fn reservation(
    name: &str,
    period: (Span, Span),
    nodes: Vec<String>,
    cores: Option<u32>,
) -> Reservation {
    let mut held = Reservation::default();
    (held.at, held.duration) = period;
    (held.name, held.nodes, held.cores) = (name.to_owned(), nodes, cores);
    held
}

fn outage(drains: bool, period: (Span, Span), nodes: Vec<String>, cores: Option<u32>) -> Outage {
    let mut outage = Outage::default();
    (outage.at, outage.duration) = period;
    (outage.drains, outage.nodes, outage.cores) = (drains, nodes, cores);
    outage
}

/// Declares a table with the keys that reservations and outages share, after one of its own.
macro_rules! calendar_table {
    ($(#[$doc:meta])* $table:ident { $(#[$key_doc:meta])* $key:ident: $kind:ty } for $model:ty = $new:expr) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
        #[serde(deny_unknown_fields)]
        pub(crate) struct $table {
            $(#[$key_doc])*
            #[serde(default, skip_serializing_if = "is_default")]
            pub(crate) $key: $kind,
            /// When it begins: a date, or so long after time 0. At time 0 by default.
            #[serde(default, deserialize_with = "word")]
            #[schemars(with = "Option<Word>")]
            pub(crate) at: Option<String>,
            /// How long it lasts.
            pub(crate) duration: Option<Span>,
            /// When it ends, in place of a duration.
            #[serde(default, deserialize_with = "word")]
            #[schemars(with = "Option<Word>")]
            pub(crate) until: Option<String>,
            /// It comes again after this long, counted from start to start.
            pub(crate) every: Option<Span>,
            /// How often it comes in all, if `every` is given; 100 by default.
            pub(crate) times: Option<NonZeroU32>,
            /// Its nodes, such as `n[1-4]`; all by default.
            #[serde(default, deserialize_with = "one_or_many", skip_serializing_if = "is_default")]
            #[schemars(with = "OneOrMore<String>")]
            pub(crate) nodes: Vec<String>,
            /// At a site without nodes, the cores that it takes; all by default.
            pub(crate) cores: Option<NonZeroU32>,
        }

        impl $table {
            pub(crate) fn new(model: &$model, dates: Option<&Dates>) -> Self {
                Self {
                    $key: model.$key.to_owned(),
                    at: Some(Dates::show(dates, model.at)),
                    duration: Some(model.duration),
                    nodes: NodeNames::folded(&model.nodes),
                    cores: model.cores.and_then(NonZeroU32::new),
                    ..Self::default()
                }
            }

            /// Each time that it comes and is not over by time 0.
            pub(crate) fn read(
                &self,
                names: &NodeNames<'_>,
                dates: Option<&Dates>,
                path: &KeyPath,
            ) -> Result<Vec<$model>, Invalid> {
                if self.cores.is_some() && !names.is_empty() {
                    return Err(Invalid::at(path.key("cores"), "the site has nodes: name them with `nodes`"));
                }
                let (nodes, cores) = (names.find(&self.nodes, path)?, self.cores.map(NonZeroU32::get));
                let period = period((self.at.as_deref(), self.until.as_deref()), self.duration, dates, path)?;
                let periods = repeat(period, self.every, self.times, path)?;
                Ok(periods.map(|period| $new(&self.$key, period, nodes.clone(), cores)).collect())
            }
        }
    };
}

calendar_table! {
    /// Nodes that are set aside. No other job starts there if, by its estimate, it would run into it.
    ReservationTable {
        /// Jobs name it to run in it.
        name: String
    } for Reservation = reservation
}

calendar_table! {
    /// Nodes or cores that are down without warning.
    OutageTable {
        /// Whether running jobs may finish. If not, they are killed and submitted again.
        drains: bool
    } for Outage = |&drains, period, nodes, cores| outage(drains, period, nodes, cores)
}

fn period(
    (at, until): (Option<&str>, Option<&str>),
    duration: Option<Span>,
    dates: Option<&Dates>,
    path: &KeyPath,
) -> Result<(SignedDuration, SignedDuration), Invalid> {
    let time = |text, key| {
        Dates::since_zero(text, dates).map_err(|cause| Invalid::at(path.key(key), cause))
    };
    let start = time(at.unwrap_or("0"), "at")?;
    let (key, end) = match (duration, until) {
        (Some(duration), None) => ("duration", start + signed(duration)),
        (None, Some(until)) => ("until", time(until, "until")?),
        _ => return Err(Invalid::at(path.clone(), "give either `duration` or `until`")),
    };
    if end <= start {
        return Err(Invalid::at(path.key(key), "must end after it begins"));
    }
    Ok((start, end))
}

fn repeat(
    (start, end): (SignedDuration, SignedDuration),
    every: Option<Span>,
    times: Option<NonZeroU32>,
    path: &KeyPath,
) -> Result<impl Iterator<Item = (Span, Span)> + use<>, Invalid> {
    let (step, count) = match (every.map(signed), times.map_or(100, NonZeroU32::get)) {
        (None, _) if times.is_some() => {
            return Err(Invalid::at(path.key("times"), "needs `every` beside it"));
        }
        (None, _) => (SignedDuration::ZERO, 1),
        (Some(step), _) if step <= end - start => {
            return Err(Invalid::at(path.key("every"), "must be longer than it lasts"));
        }
        (Some(step), count @ ..=MOST_TIMES) => (step, count as i32),
        _ => return Err(Invalid::at(path.key("times"), "must be at most 10,000")),
    };
    Ok((0..count).filter_map(move |turn| after_zero(start + step * turn, end + step * turn)))
}
