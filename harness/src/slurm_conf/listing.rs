//! The syntax of what `scontrol show` and `sacctmgr -P show` print.

use super::folder::Lines;
use super::record::Record;
use crate::Error;
use crate::input::quoted;

fn not_from(lines: &Lines, command: &str) -> Error {
    let (place, text) = &lines[0];
    place.error(format_args!("{} does not begin the output of `{command}`", quoted(text)))
}

/// `scontrol show config`.
pub(super) fn config(lines: &Lines) -> Result<Record, Error> {
    let fields = lines.iter().filter_map(|(place, text)| {
        text.split_once('=').map(|(key, value)| place.field(key, value))
    });
    let record = Record(fields.collect());
    if record.0.is_empty() { Err(not_from(lines, "scontrol show config")) } else { Ok(record) }
}

/// `scontrol show WHAT`, with or without `-o`. Each record begins with the key `head`.
pub(super) fn records(lines: &Lines, what: &str, head: &str) -> Result<Vec<Record>, Error> {
    let mut records: Vec<Record> = Vec::new();
    for (place, text) in lines {
        // A word without `=` is part of some free text, such as the reason for which a node is down.
        for (index, word) in text.split_whitespace().enumerate() {
            let Some((key, value)) = word.split_once('=') else { continue };
            let field = place.field(key, value);
            match records.last_mut() {
                _ if index == 0 && field.is(head) => records.push(Record(vec![field])),
                Some(record) if record.field(key).is_none() => record.0.push(field),
                _ => {}
            }
        }
    }
    let says_none = || lines.iter().any(|(_, text)| text.starts_with("No "));
    if records.is_empty() && !says_none() {
        return Err(not_from(lines, &format!("scontrol show {what} -o")));
    }
    Ok(records)
}

/// `sacctmgr -P show WHAT`, whose header has `column`. Keys lose their blanks: `Def QOS` is `DefQOS`.
pub(super) fn rows(lines: &Lines, what: &str, column: &str) -> Result<Vec<Record>, Error> {
    let keys = |text: &str| Vec::from_iter(text.split('|').map(|key| key.replace(' ', "")));
    let is_header = |text: &str| keys(text).iter().any(|key| key.eq_ignore_ascii_case(column));
    let Some(first) = lines.iter().position(|(_, text)| is_header(text)) else {
        return Err(not_from(lines, &format!("sacctmgr -P show {what}")));
    };
    let header = &lines[first].1;
    let keys = keys(header);
    let has_free_text = keys.iter().any(|key| key == "Reason");
    let rows = lines[first..].iter().filter(|(_, text)| text != header);
    rows.map(|(place, text)| {
        let count = text.split('|').count();
        if count < keys.len() || count > keys.len() && !has_free_text {
            let cause = format!("the row has {count} values, but the header has {}", keys.len());
            return Err(place.error(cause));
        }
        let cells = keys.iter().zip(text.split('|'));
        Ok(Record(cells.map(|(key, cell)| place.field(key, cell)).collect()))
    })
    .collect()
}
