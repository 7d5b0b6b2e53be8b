//! Edits of `slurm.conf`, as lines and as a difference from the site's own file.

use std::fmt::Display;

use similar::TextDiff;

use crate::slurm_conf::Export;

/// Keys with their values, in which every name is a plain word.
pub(super) type Fields = Vec<(&'static str, String)>;

pub(super) struct Edits<'a> {
    export: Option<&'a Export>,
    /// An empty value unsets its key.
    settings: Fields,
    /// The keys among those that hold a list.
    lists: Vec<&'static str>,
    /// The keys that change in the line of a partition.
    partitions: Vec<(String, Fields)>,
    /// Whole lines, for new nodes and partitions.
    added: Vec<String>,
}

pub(super) struct Conf {
    pub(super) lines: String,
    pub(super) diff: Option<String>,
    /// The partitions whose line was not seen, so that the administrator must change it.
    pub(super) by_hand: Vec<String>,
    /// The lists that may have other items today, which the lines must not drop.
    pub(super) unseen_lists: Vec<&'static str>,
    /// Whether a script can make some of the edits.
    pub(super) is_automatic: bool,
}

impl<'a> Edits<'a> {
    pub(super) fn new(export: Option<&'a Export>) -> Self {
        let (settings, lists, partitions, added) = Default::default();
        Self { export, settings, lists, partitions, added }
    }

    /// A setting as it is after the edits so far, if that is known.
    fn value(&self, key: &str) -> Option<&str> {
        let edited = self.settings.iter().find(|(own, _)| *own == key);
        edited.map(|(_, value)| value.as_str()).or_else(|| self.export?.setting(key))
    }

    fn items(&self, key: &str) -> impl Iterator<Item = &str> {
        self.value(key)
            .unwrap_or_default()
            .split(',')
            .map(str::trim)
            .filter(|item| !item.is_empty())
    }

    pub(super) fn lists(&self, key: &str, item: &str) -> bool {
        self.items(key).any(|own| own.eq_ignore_ascii_case(item))
    }

    pub(super) fn set(&mut self, key: &'static str, value: impl Display) {
        let value = value.to_string();
        if self.value(key).is_none_or(|old| !old.eq_ignore_ascii_case(&value)) {
            self.settings.retain(|(own, _)| *own != key);
            self.settings.push((key, value));
        }
    }

    /// Adds items to a list. One such as `bf_window=60` takes the place of any with its name.
    pub(super) fn list(
        &mut self,
        key: &'static str,
        items: impl IntoIterator<Item = impl Display>,
    ) {
        for item in items.into_iter().map(|item| item.to_string()) {
            if !self.lists(key, &item) {
                let kept = self.items_but(key, name_of(&item));
                self.set(key, Vec::from_iter(kept.into_iter().chain([item])).join(","));
                self.lists.push(key);
            }
        }
    }

    pub(super) fn unlist(&mut self, key: &'static str, name: &str) {
        let kept = self.items_but(key, name);
        if kept.len() < self.items(key).count() {
            self.set(key, kept.join(","));
        }
    }

    fn items_but(&self, key: &str, name: &str) -> Vec<String> {
        self.items(key)
            .filter(|own| !name_of(own).eq_ignore_ascii_case(name))
            .map(Into::into)
            .collect()
    }

    pub(super) fn change_partition(&mut self, name: &str, fields: Fields) {
        match self.partitions.iter_mut().find(|(own, _)| own == name) {
            Some((_, known)) => known.extend(fields),
            None if fields.is_empty() => {}
            None => self.partitions.push((name.into(), fields)),
        }
    }

    pub(super) fn add(&mut self, fields: &Fields) {
        self.added.push(line(fields));
    }

    pub(super) fn finish(self) -> Conf {
        let own = self.export.and_then(|export| export.slurm_conf.as_deref());
        let mut text = Vec::from_iter(own.unwrap_or_default().lines().map(String::from));
        let (mut lines, mut by_hand) = (Vec::new(), Vec::new());
        let is_unseen = |key: &&str| self.export.is_none() && self.lists.contains(key);
        for (key, value) in &self.settings {
            let setting = format!("{key}={}", if value.is_empty() { "\"\"" } else { value });
            lines.extend(is_unseen(key).then(|| format!("# Keep what {key} lists already.")));
            lines.push(setting.clone());
            set_in(&mut text, key, setting);
        }
        lines.extend(self.added.iter().cloned());
        text.extend(self.added.iter().cloned());
        for (name, fields) in &self.partitions {
            lines.push(format!("# In the line of PartitionName={name}, set {}", line(fields)));
            if !change_in(&mut text, name, fields) {
                by_hand.push(name.clone());
            }
        }
        let is_automatic =
            self.settings.len() + self.added.len() + self.partitions.len() > by_hand.len();
        let diff = own.filter(|_| is_automatic).map(|own| {
            let ending = if own.contains("\r\n") { "\r\n" } else { "\n" };
            let new = text.join(ending) + ending;
            TextDiff::from_lines(own, &new)
                .unified_diff()
                .header("slurm.conf", "slurm.conf")
                .to_string()
        });
        Conf {
            lines: lines.into_iter().map(|line| line + "\n").collect(),
            diff,
            by_hand,
            unseen_lists: self.settings.iter().map(|&(key, _)| key).filter(is_unseen).collect(),
            is_automatic,
        }
    }
}

fn name_of(item: &str) -> &str {
    item.split('=').next().unwrap_or(item).trim()
}

fn line(fields: &Fields) -> String {
    Vec::from_iter(fields.iter().map(|(key, value)| format!("{key}={value}"))).join(" ")
}

/// The part of a line before its comment.
fn code(line: &str) -> &str {
    line.split('#').next().unwrap_or(line).trim()
}

fn is_continued(line: &str) -> bool {
    code(line).ends_with('\\')
}

/// Slurm takes the last value of a key. So the setting replaces its line only if that line has nothing
/// else, and nothing later could set it again. Otherwise it goes last.
fn set_in(text: &mut Vec<String>, key: &str, setting: String) {
    let lower = key.to_ascii_lowercase();
    let last = text.iter().rposition(|line| {
        let code = code(line).to_ascii_lowercase();
        code.starts_with("include")
            || code.split(['=', ' ', '\t']).any(|word| word == lower)
                && !code.starts_with("partitionname")
    });
    let stands_alone = |&at: &usize| {
        let (name, value) = code(&text[at]).split_once('=').unwrap_or_default();
        name.trim().eq_ignore_ascii_case(key)
            && value.split_whitespace().count() <= 1
            && !text[at.saturating_sub(1)..=at].iter().any(|line| is_continued(line))
    };
    match last.filter(stands_alone) {
        Some(at) => text[at] = setting,
        None => text.push(setting),
    }
}

/// Sets keys in the line of a partition, and gives whether the text has that line in a form that allows it.
fn change_in(text: &mut [String], name: &str, fields: &Fields) -> bool {
    let is_head = |line: &String| {
        let head = code(line).split_whitespace().next().and_then(|word| word.split_once('='));
        head.is_some_and(|(key, own)| {
            key.eq_ignore_ascii_case("PartitionName") && own.trim_matches('"') == name
        })
    };
    let Some(first) = text.iter().position(is_head) else { return false };
    let count = text[first..].iter().take_while(|line| is_continued(line)).count() + 1;
    let end = (first + count).min(text.len());
    let lines = &mut text[first..end];
    let is_plain = |word: &str| {
        word == "\\"
            || word.split_once('=').is_some_and(|(key, value)| !key.is_empty() && !value.is_empty())
    };
    let has_key = |word: &str, key: &str| name_of(word).eq_ignore_ascii_case(key);
    let words = || lines.iter().flat_map(|line| code(line).split_whitespace());
    let touches = |word: &str| fields.iter().any(|(key, _)| has_key(word, key));
    // Blanks around a `=` or within quotes would leave a part of the old value behind.
    if words().any(|word| {
        touches(word)
            && (!is_plain(word) || word.matches('"').count() % 2 == 1 || word.ends_with('\\'))
    }) {
        return false;
    }
    for (key, value) in fields {
        let (field, mut is_set) = (format!("{key}={value}"), false);
        for line in lines.iter_mut() {
            if let Some(old) = code(line).split_whitespace().find(|word| has_key(word, key)) {
                let at = old.as_ptr().addr() - line.as_ptr().addr();
                line.replace_range(at..at + old.len(), &field);
                is_set = true;
            }
        }
        if let Some(last) = lines.last_mut().filter(|_| !is_set) {
            let end = last.split('#').next().unwrap_or_default().trim_end().len();
            last.insert_str(end, &format!(" {field}"));
        }
    }
    true
}
