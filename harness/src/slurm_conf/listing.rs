//! The syntax of what `scontrol show` and `sacctmgr -P show` print.

use super::folder::Lines;
use super::limits::MAX_KEYS;
use super::record::Record;
use crate::Error;
use crate::input::{Cells, quoted};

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
                Some(record) if record.0.len() < MAX_KEYS && record.field(key).is_none() => {
                    record.0.push(field)
                }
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
    let header = lines.iter().enumerate().find_map(|(index, (_, text))| {
        b"|;\t,".iter().find_map(|&delimiter| {
            let mut split = splitter(delimiter, text);
            let keys = Vec::from_iter(split(text).iter().map(|key| key.replace(' ', "")));
            let are_names = keys.len() <= MAX_KEYS && keys.iter().all(|key| key.len() <= 64);
            (are_names && keys.iter().any(|key| key.eq_ignore_ascii_case(column)))
                .then_some((index, keys, delimiter))
        })
    });
    let (first, keys, delimiter) =
        header.ok_or_else(|| not_from(lines, &format!("sacctmgr -P show {what}")))?;
    let (header, has_free_text) = (&lines[first].1, keys.iter().any(|key| key == "Reason"));
    let mut split = splitter(delimiter, header);
    let rows = lines[first..]
        .iter()
        .filter(|(_, text)| text != header && text.contains(char::is_alphanumeric));
    rows.map(|(place, text)| {
        let mut cells = split(text);
        // Tabs at the end of a line have been trimmed.
        cells.resize(
            cells.len().max(if delimiter == b'\t' { keys.len() } else { 0 }),
            String::new(),
        );
        if cells.len() < keys.len() || cells.len() > keys.len() && !has_free_text {
            return Err(place.error(format!(
                "the row has {} values, but the header has {}",
                cells.len(),
                keys.len()
            )));
        }
        Ok(Record(keys.iter().zip(&cells).map(|(key, cell)| place.field(key, cell)).collect()))
    })
    .collect()
}

/// `sacctmgr` parts its values with bars and quotes none. Any other form has been through a spreadsheet.
fn splitter(delimiter: u8, header: &str) -> impl FnMut(&str) -> Vec<String> + use<> {
    let mut quoted = (delimiter != b'|' || header.starts_with('"')).then(|| Cells::new(delimiter));
    move |line| match &mut quoted {
        Some(cells) => {
            cells.split(line).map_or_else(Vec::new, |_| cells.iter().map(String::from).collect())
        }
        None => line.split('|').map(String::from).collect(),
    }
}
