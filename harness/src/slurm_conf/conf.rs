//! The syntax of `slurm.conf` and `gres.conf`.

use std::path::{Path, PathBuf};

use super::folder::{Folder, Lines};
use super::limits::{Budget, MAX_DEPTH, MAX_KEYS};
use super::record::{Field, Place, Record};
use crate::Error;
use crate::input::quoted;

/// The lines of the folder's file of that name and of those that it includes. Nodes and partitions
/// have the values of the `DEFAULT` lines before them.
///
/// A file that is not needed is read all the same, to learn which files it includes.
pub(super) fn read(
    folder: &mut Folder<'_>,
    name: &str,
    is_needed: bool,
) -> Result<Vec<Record>, Error> {
    let (records, defaults, cluster, open) = Default::default();
    let mut conf = Conf { records, defaults, cluster, open, includes: Budget::includes() };
    let read = conf.add_file(folder, &folder.path.join(name));
    if is_needed { read.map(|()| conf.records) } else { Ok(Vec::new()) }
}

struct Conf {
    records: Vec<Record>,
    /// For nodes and for partitions, the last default of each key.
    defaults: [Vec<Field>; 2],
    /// The `ClusterName` so far.
    cluster: Option<String>,
    /// The files that are being read.
    open: Vec<PathBuf>,
    includes: Budget,
}

impl Conf {
    fn add_file(&mut self, folder: &mut Folder<'_>, file: &Path) -> Result<(), Error> {
        self.open.push(identity(file));
        for (place, text) in statements(folder.lines(file)?) {
            match text.split_once(char::is_whitespace) {
                Some((word, name)) if word.eq_ignore_ascii_case("include") => {
                    self.includes.spend(1, &place)?;
                    let included = self.find(folder.path, name.trim(), &place)?;
                    self.add_file(folder, &included)?;
                }
                _ => self.add(fields(&place, &text)?, folder)?,
            }
        }
        self.open.pop();
        Ok(())
    }

    fn add(&mut self, mut record: Record, folder: &Folder<'_>) -> Result<(), Error> {
        self.cluster = record.text("ClusterName").map(String::from).or(self.cluster.take());
        let head = record.head().clone();
        if head.is("NodeName PartitionName") {
            let defaults = &mut self.defaults[usize::from(head.is("PartitionName"))];
            if defaults.len() + record.0.len() > MAX_KEYS {
                return Err(head.error(format_args!("has more than the limit of {MAX_KEYS} keys")));
            } else if head.says("DEFAULT") {
                defaults.retain(|default| record.field(&default.key).is_none());
                defaults.extend(record.0.into_iter().skip(1));
                return Ok(());
            }
            let size = defaults
                .iter()
                .map(|default| Budget::cost(&default.key).max(Budget::cost(&default.value)));
            folder.values.spend(size.sum(), &head.place)?;
            record.0.splice(1..1, defaults.iter().cloned());
        }
        self.records.push(record);
        Ok(())
    }

    /// An included file. Its copy in the folder wins, since the path is that of another machine.
    fn find(&self, folder: &Path, name: &str, place: &Place) -> Result<PathBuf, Error> {
        let fail = |cause| Err(place.error(format_args!("`Include`: {} {cause}", quoted(name))));
        let cluster = self.cluster.as_deref();
        if self.open.len() > MAX_DEPTH {
            return fail("nests beyond the limit of 32 files");
        } else if name.len() + name.matches("%c").count() * cluster.map_or(0, str::len) > 4096 {
            return fail("is longer than any path");
        }
        let path = PathBuf::from(name.trim_matches('"').replace("%c", cluster.unwrap_or("%c")));
        let parts: Vec<_> = path.components().skip(usize::from(path.has_root())).collect();
        let copies = (0..parts.len()).map(|first| folder.join(PathBuf::from_iter(&parts[first..])));
        match copies.chain([folder.join(&path)]).find(|file| file.is_file()) {
            None => fail("is not there: copy it into the cluster's folder"),
            Some(file) if self.open.contains(&identity(&file)) => fail("includes itself"),
            Some(file) => Ok(file),
        }
    }
}

fn identity(file: &Path) -> PathBuf {
    file.canonicalize().unwrap_or_else(|_| file.to_owned())
}

/// The lines without their comments. One that ends in a backslash is joined with the next.
fn statements(lines: Lines) -> Lines {
    let (mut statements, mut continued) = (Lines::new(), None);
    for (place, line) in lines {
        let is_comment = |&(at, _): &(usize, &str)| !line[..at].ends_with('\\');
        let end = line.match_indices('#').find(is_comment).map_or(line.len(), |(at, _)| at);
        let text = line[..end].trim_end().replace("\\#", "#");
        let is_continuation = continued == Some(place.line - 1);
        continued = text.ends_with('\\').then_some(place.line);
        let text = text.trim_end_matches('\\');
        match statements.last_mut() {
            Some((_, statement)) if is_continuation => statement.push_str(text),
            _ => statements.push((place, text.to_owned())),
        }
    }
    statements.retain(|(_, text)| !text.trim().is_empty());
    statements
}

/// The pairs `Key=value` of a line. There may be blanks around the `=`, and quotes around the value.
fn fields(place: &Place, text: &str) -> Result<Record, Error> {
    let (mut record, mut rest) = (Record::default(), text.trim());
    while !rest.is_empty() {
        let bad = || place.error(format_args!("{} is not of the form `Key=value`", quoted(rest)));
        let is_key =
            |key: &str| key.trim_end().chars().all(|c| c.is_alphanumeric() || "_.".contains(c));
        let (key, after) = rest.split_once('=').filter(|(key, _)| is_key(key)).ok_or_else(bad)?;
        let word = after.split_whitespace().next().unwrap_or_default();
        let is_next_key =
            after.starts_with(char::is_whitespace) && !record.0.is_empty() && word.contains('=');
        // As in Slurm, quotes hold a value only if a blank follows them: `"a","b"` is one word.
        let in_quotes = after
            .trim_start()
            .strip_prefix('"')
            .map(|quoted| quoted.split_once('"').ok_or_else(bad));
        let (value, after) = match in_quotes.transpose()? {
            Some((value, after)) if !after.starts_with(|c: char| !c.is_whitespace()) => {
                (value, after)
            }
            None if is_next_key => ("", after),
            _ => after.trim_start().split_at(word.len()),
        };
        record.0.push(place.field(key, &value.replace('"', "")));
        rest = after.trim_start();
    }
    Ok(record)
}
