//! Reservations from `scontrol`, and the times at which nodes were down from `sacctmgr`.

use std::collections::BTreeMap;

use gridweave_core::{Node, Span};
use jiff::SignedDuration;
use jiff::civil::DateTime;
use rustc_hash::FxHashSet;

use super::files::Files;
use super::record::{Field, Record};
use super::settings::Settings;
use crate::Error;

/// The flags of a reservation that are read, or change nothing in a replay.
const KNOWN_FLAGS: &str = "ALL_NODES DAILY HOURLY IGNORE_JOBS MAINT NO_HOLD_JOBS_AFTER_END OVERLAP \
    PART_NODES SPEC_NODES STATIC USER_DELETE WEEKDAY WEEKEND WEEKLY";

/// A time during which some nodes are not for everybody. Slurm prints it in local time.
#[derive(Debug)]
pub(crate) struct Closure {
    pub(crate) purpose: Purpose,
    pub(crate) start: DateTime,
    /// With none, it lasts for ever.
    pub(crate) end: Option<DateTime>,
    /// The time from start to start if it repeats. The files show only the next of its times.
    pub(crate) every: Option<Span>,
    pub(crate) nodes: Vec<String>,
}

#[derive(Debug)]
pub(crate) enum Purpose {
    /// A reservation of that name.
    Reserved(String),
    /// The nodes took no new jobs. Those that a failure killed are in the log already, cut short, so
    /// a replay kills no others.
    Drained,
}

pub(super) fn read(
    files: &Files,
    nodes: &[Node],
    settings: &Settings<'_>,
) -> Result<Vec<Closure>, Error> {
    let known: FxHashSet<_> = nodes.iter().map(|node| &node.name).collect();
    let mut calendar = Vec::new();
    for record in &files.reservations {
        settings.warnings.unmodelled_keys(record, "CoreIDs Licenses MaxStartDelay", "");
        settings.warnings.unmodelled_items(record, "Flags", KNOWN_FLAGS);
        let (start, end) = period(record, "StartTime", "EndTime")?;
        let nodes = match record.get("Nodes") {
            Some(all) if all.says("ALL") => {
                settings.names.spend(nodes.len(), &all.place)?;
                nodes.iter().map(|node| node.name.clone()).collect()
            }
            list => present(list, &known, settings)?,
        };
        let name = &record.need("ReservationName")?.value;
        for (shift, every) in repeats(record, start) {
            settings.names.spend(nodes.len(), &record.head().place)?;
            let (start, end) =
                (start.saturating_add(shift), end.map(|end| end.saturating_add(shift)));
            calendar.push(Closure {
                purpose: Purpose::Reserved(name.clone()),
                start,
                end,
                every,
                nodes: nodes.clone(),
            });
        }
    }
    let mut outages = BTreeMap::<_, Vec<String>>::new();
    for row in files.events.iter().filter(|row| settings.is_own(row) && is_outage(row)) {
        let nodes = present(row.get("NodeName"), &known, settings)?;
        outages.entry(period(row, "TimeStart", "TimeEnd")?).or_default().extend(nodes);
    }
    let outage = |((start, end), nodes)| Closure {
        purpose: Purpose::Drained,
        start,
        end,
        every: None,
        nodes,
    };
    calendar.extend(outages.into_iter().map(outage));
    calendar.retain(|closure| !closure.nodes.is_empty());
    Ok(calendar)
}

/// The series that a reservation makes: how long after `start` each begins, and how often it repeats.
fn repeats(record: &Record, start: DateTime) -> Vec<(SignedDuration, Option<Span>)> {
    let has = |flag| record.lists("Flags", flag);
    let hours = [("HOURLY", 1), ("DAILY", 24), ("WEEKLY WEEKDAY WEEKEND", 7 * 24)];
    let every =
        hours.into_iter().find(|(flag, _)| has(flag)).map(|(_, hours)| Span::from_hours(hours));
    let is_on = |&days: &i64| match (i64::from(start.weekday().to_monday_zero_offset()) + days) % 7
    {
        _ if !has("WEEKDAY WEEKEND") => days == 0,
        ..5 => has("WEEKDAY"),
        _ => has("WEEKEND"),
    };
    (0..7).filter(is_on).map(|days| (SignedDuration::from_hours(24 * days), every)).collect()
}

/// Whether an event kept jobs off a node. One that is only powered down still takes them.
fn is_outage(row: &Record) -> bool {
    let is_out = |state: &str| {
        let state = state.to_uppercase();
        let is_word = |part: &str, word| part.starts_with(word);
        let words = ["DOWN", "DRAIN", "DRNG", "FAIL", "FUTURE", "FUTR", "INVAL", "MAINT", "REBOOT"];
        state.split('+').any(|part| words.iter().any(|&word| is_word(part, word)))
    };
    row.get("NodeName").is_some() && row.text("State").is_none_or(is_out)
}

fn period(record: &Record, start: &str, end: &str) -> Result<(DateTime, Option<DateTime>), Error> {
    let date = |field: &Field| -> Result<DateTime, Error> {
        field.value.parse().map_err(|_| field.is_not("a date such as `2024-01-31T08:00:00`"))
    };
    let (start, end) = (date(record.need(start)?)?, record.need(end)?);
    match end.is_set().then(|| date(end)).transpose()? {
        // Local time goes back by an hour once a year.
        Some(until) if start.duration_since(until).as_hours() > 0 => {
            Err(end.is_not("after the start"))
        }
        until => Ok((start, until)),
    }
}

/// The nodes of a list that the cluster still has.
fn present(
    list: Option<&Field>,
    known: &FxHashSet<&String>,
    settings: &Settings<'_>,
) -> Result<Vec<String>, Error> {
    let Some(list) = list else { return Ok(Vec::new()) };
    let (present, gone): (Vec<_>, Vec<_>) =
        settings.names.hosts(list)?.into_iter().partition(|name| known.contains(name));
    if !gone.is_empty() {
        settings.warnings.remark(&list.place, "nodes that the cluster no longer has are left out");
    }
    Ok(present)
}
