//! What a cluster's files say that a replay leaves out.

use std::cell::RefCell;
use std::fmt::Display;

use super::record::{Field, Place, Record};
use crate::input::quoted;

/// The most remarks, and the most settings that are named.
const MOST: usize = 100;

/// The warnings about one folder. Each setting is named once, where it first stands.
#[derive(Default)]
pub(super) struct Warnings {
    unmodelled: RefCell<Vec<(Place, String)>>,
    remarks: RefCell<Vec<(String, String)>>,
}

impl Warnings {
    /// Adds a remark, unless it has been made at another place.
    pub(super) fn remark(&self, place: impl Display, remark: impl Display) {
        let remark = remark.to_string();
        let is_new = |all: &[(String, String)]| {
            all.len() < MOST && all.iter().all(|(_, made)| *made != remark)
        };
        if is_new(&self.remarks.borrow()) {
            self.remarks.borrow_mut().push((place.to_string(), remark));
        }
    }

    /// Names a setting that affects scheduling and is not modelled.
    pub(super) fn unmodelled(&self, place: &Place, setting: &str) {
        let is_new = |all: &[(Place, String)]| {
            all.len() < MOST && all.iter().all(|(_, named)| named != setting)
        };
        if is_new(&self.unmodelled.borrow()) {
            self.unmodelled.borrow_mut().push((place.clone(), setting.to_owned()));
        }
    }

    /// Names one item of a field's value in the same way.
    pub(super) fn unmodelled_item(&self, field: &Field, item: &str) {
        self.unmodelled(&field.place, &format!("{}={item}", field.key));
    }

    /// Names the items of a list that are not among the `known` ones.
    pub(super) fn unmodelled_items(&self, record: &Record, key: &str, known: &str) {
        let Some(list) = record.get(key) else { return };
        list.parts()
            .filter(|part| !part.is(known))
            .for_each(|part| self.unmodelled_item(list, &part.key));
    }

    /// Names those of `keys` that are set, and neither 0 nor `NO` nor one of the `harmless` values.
    pub(super) fn unmodelled_keys(&self, record: &Record, keys: &str, harmless: &str) {
        for field in keys.split(' ').filter_map(|key| record.get(key)) {
            // `scontrol` prints `0 sec` and `00:00:00`.
            let number = field.value.split(' ').next().unwrap_or_default();
            let is_zero = number.chars().all(|letter| "0:.".contains(letter));
            let is_off = field.says("no") || field.value.ends_with("/none");
            if !(is_zero || is_off || field.says(harmless)) {
                self.unmodelled(&field.place, &field.key);
            }
        }
    }

    pub(super) fn into_lines(self) -> Vec<String> {
        let (mut unmodelled, remarks) = (self.unmodelled.take(), self.remarks.take());
        unmodelled.sort_by_key(|(place, _)| (place.file.clone(), place.line));
        let files = unmodelled.chunk_by(|a, b| a.0.file == b.0.file).map(|settings| {
            let each =
                settings.iter().map(|(at, name)| format!("{} (line {})", quoted(name), at.line));
            let (file, each) = (&settings[0].0.file, Vec::from_iter(each).join(", "));
            format!("{file}: not modelled, though it affects scheduling: {each}")
        });
        files.chain(remarks.iter().map(|(place, remark)| format!("{place}: {remark}"))).collect()
    }
}
