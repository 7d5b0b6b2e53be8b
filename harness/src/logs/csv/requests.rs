//! What a row of a job file asks for besides cores and time.

use gridweave_core::{Bytes, Memory, Milestone, Request, Span};

use super::columns::{
    ACCOUNT, AFTER, COLUMNS, DATA, EXCLUSIVE, GPUS, LICENSES, LOCKS, MEMORY, MOVABLE, NODES,
    PARTITION, QOS, SERVICE, TAGS, is_missing,
};
use crate::input::{Fault, Notation, Row, quoted};
use crate::logs::collector::Collector;
use crate::logs::conditions::Conditions;
use crate::logs::requirements::{Requirements, RequirementsId, licenses};

pub(super) const ASKED: [usize; 13] = [
    SERVICE, TAGS, LOCKS, PARTITION, NODES, MEMORY, GPUS, EXCLUSIVE, ACCOUNT, QOS, LICENSES,
    MOVABLE, DATA,
];

/// A value that makes no sense is left out with a warning, since the job can run without it.
pub(super) fn requirements(row: &Row<'_>, jobs: &mut Collector) -> RequirementsId {
    let cells = ASKED.map(|column| row.text(column).unwrap_or_default());
    let mut asked = Reader { row, faults: Vec::new() };
    let id = jobs.requirements.intern(cells, || asked.requirements());
    for (column, fault) in asked.faults {
        jobs.leave_out(row.line(), COLUMNS[column].name, &fault);
    }
    id
}

pub(super) fn conditions(row: &Row<'_>, deadline: Option<Span>) -> Option<Box<Conditions>> {
    let after = row.text(AFTER).filter(|_| !is_missing(row, AFTER));
    if deadline.is_none() && after.is_none() {
        return None;
    }
    let after = row.value(AFTER, |_, _| Ok(list(after))).ok().flatten().unwrap_or_default();
    let named = after.into_iter().map(|id| (id, Milestone::Success)).collect();
    Conditions { deadline, named, ..Conditions::default() }.if_any()
}

struct Reader<'r, 'a> {
    row: &'r Row<'a>,
    faults: Vec<(usize, Fault)>,
}

impl Reader<'_, '_> {
    fn requirements(&mut self) -> Requirements {
        let row = self.row;
        let name = |column| row.text(column).map(String::from);
        let mut request = Request::default();
        request.nodes = self.value(NODES, count).filter(|&nodes| nodes > 0);
        request.memory = self.size(MEMORY).map(Memory::PerJob);
        request.gpus = self.value(GPUS, count).unwrap_or(0);
        request.exclusive = self.value(EXCLUSIVE, flag).unwrap_or(false);
        request.partitions = name(PARTITION).into_iter().collect();
        request.account = name(ACCOUNT);
        request.qos = name(QOS);
        request.licenses = self
            .value(LICENSES, |_, text| {
                let bad = || {
                    Fault::Bad(format!("{} is not a list such as `matlab:2 ansys`", quoted(text)))
                };
                licenses(&text.replace(' ', ","))
                    .map(|(name, seats)| Ok((name.into(), seats.ok_or_else(bad)?)))
                    .collect()
            })
            .unwrap_or_default();
        request.movable = self.value(MOVABLE, flag);
        request.data = self.size(DATA).unwrap_or_default();
        let (tags, locks) = (list(row.text(TAGS)), list(row.text(LOCKS)));
        Requirements { service: name(SERVICE), tags, locks, ..Requirements::of(request) }
    }

    fn value<T>(
        &mut self,
        column: usize,
        read: impl FnOnce(&Notation, &str) -> Result<T, Fault>,
    ) -> Option<T> {
        if is_missing(self.row, column) {
            return None;
        }
        self.row.value(column, read).map_err(|fault| self.faults.push((column, fault))).ok()?
    }

    /// The unit is in the cell, or else in the header.
    fn size(&mut self, column: usize) -> Option<Bytes> {
        let usual = self.row.unit(column).replace("bytes", "B");
        let size = self.value(column, |notation, text| {
            let (number, unit) = text.split_at(text.trim_end_matches(char::is_alphabetic).len());
            let size = format!("{}{}", notation.number(number.trim())?, if unit.is_empty() { &usual } else { unit });
            let advice = "is not a size with a unit, such as `64G`, and the header has none, as `memory_gb` does";
            size.parse().map_err(|_| Fault::Bad(format!("{} {advice}", quoted(text))))
        });
        size.filter(|&size| size != Bytes(0))
    }
}

fn count(notation: &Notation, text: &str) -> Result<u32, Fault> {
    u32::try_from(notation.count(text)?)
        .map_err(|_| Fault::Bad(format!("{} is too large", quoted(text))))
}

fn flag(_: &Notation, text: &str) -> Result<bool, Fault> {
    match &*text.to_lowercase() {
        "true" | "yes" | "t" | "y" | "1" | "1.0" => Ok(true),
        "false" | "no" | "f" | "n" | "0" | "0.0" => Ok(false),
        _ => Err(Fault::Bad(format!("{} is neither `true` nor `false`", quoted(text)))),
    }
}

fn list(text: Option<&str>) -> Vec<String> {
    let words =
        text.unwrap_or_default().split(|c: char| c.is_whitespace() || matches!(c, ',' | ';'));
    words.filter(|word| !word.is_empty()).map(String::from).collect()
}
