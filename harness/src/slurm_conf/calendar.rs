//! Reservations from `scontrol`, and the times at which nodes were down from `sacctmgr`.

use std::collections::BTreeMap;

use gridweave_core::Node;
use jiff::civil::DateTime;
use rustc_hash::FxHashSet;

use super::files::Files;
use super::record::{Field, Record};
use super::settings::Settings;
use crate::Error;

/// The flags of a reservation that change nothing in a replay.
const HARMLESS_FLAGS: &str = "ALL_NODES IGNORE_JOBS MAINT NO_HOLD_JOBS_AFTER_END OVERLAP PART_NODES \
    SPEC_NODES STATIC";

/// A time during which some nodes are not for everybody. Slurm prints it in local time.
#[derive(Debug)]
pub(crate) struct Closure {
    pub(crate) purpose: Purpose,
    pub(crate) start: DateTime,
    /// With none, it lasts for ever.
    pub(crate) end: Option<DateTime>,
    /// It comes again after this long, counted from start to start.
    pub(crate) every: Option<gridweave_core::Span>,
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
        if let Some(flags) = record.get("Flags") {
            for flag in flags.parts().filter(|flag| !flag.is(HARMLESS_FLAGS)) {
                settings.warnings.unmodelled_item(flags, &flag.key);
            }
        }
        let (start, end) = period(record, "StartTime", "EndTime")?;
        let nodes = match record.get("Nodes") {
            Some(all) if all.says("ALL") => nodes.iter().map(|node| node.name.clone()).collect(),
            list => present(list, &known, settings)?,
        };
        let purpose = Purpose::Reserved(record.need("ReservationName")?.value.clone());
        calendar.push(Closure { purpose, start, end, every: None, nodes });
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
        list.hosts()?.into_iter().partition(|name| known.contains(name));
    if !gone.is_empty() {
        settings.warnings.remark(&list.place, "nodes that the cluster no longer has are left out");
    }
    Ok(present)
}
