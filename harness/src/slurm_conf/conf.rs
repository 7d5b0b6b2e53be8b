//! The syntax of `slurm.conf` and `gres.conf`.

use std::path::{Path, PathBuf};

use super::folder::{Folder, Lines};
use super::record::{Place, Record};
use crate::Error;
use crate::input::quoted;

/// The lines of the folder's file of that name and of those that it includes. Nodes and partitions
/// have the values of the `DEFAULT` lines before them.
pub(super) fn read(folder: &mut Folder<'_>, name: Option<&str>) -> Result<Vec<Record>, Error> {
    let mut conf = Conf::default();
    if let Some(file) = name.map(|name| folder.path.join(name)).filter(|file| file.exists()) {
        conf.add_file(folder, &file)?;
    }
    Ok(conf.records)
}

#[derive(Default)]
struct Conf {
    records: Vec<Record>,
    defaults: Vec<Record>,
    /// The files that are being read.
    open: Vec<PathBuf>,
}

impl Conf {
    fn add_file(&mut self, folder: &mut Folder<'_>, file: &Path) -> Result<(), Error> {
        self.open.push(identity(file));
        for (place, text) in statements(folder.lines(file)?) {
            match text.split_once(char::is_whitespace) {
                Some((word, name)) if word.eq_ignore_ascii_case("include") => {
                    let included = self.find(folder.path, name.trim(), &place)?;
                    self.add_file(folder, &included)?;
                }
                _ => self.add(fields(&place, &text)?),
            }
        }
        self.open.pop();
        Ok(())
    }

    fn add(&mut self, mut record: Record) {
        let kind = record.head().key.clone();
        if record.head().is("NodeName PartitionName") && record.head().says("DEFAULT") {
            return self.defaults.push(record);
        }
        let defaults = self.defaults.iter().filter(|defaults| defaults.head().is(&kind));
        record.0.splice(1..1, defaults.flat_map(|defaults| &defaults.0[1..]).cloned());
        self.records.push(record);
    }

    /// An included file. Its copy in the folder wins, since the path is that of another machine.
    fn find(&self, folder: &Path, name: &str, place: &Place) -> Result<PathBuf, Error> {
        let cluster = self.records.iter().rev().find_map(|record| record.text("ClusterName"));
        let path = PathBuf::from(name.trim_matches('"').replace("%c", cluster.unwrap_or("%c")));
        let parts: Vec<_> = path.components().skip(usize::from(path.has_root())).collect();
        let copies = (0..parts.len()).map(|first| folder.join(PathBuf::from_iter(&parts[first..])));
        let fail = |cause| Err(place.error(format_args!("`Include`: {} {cause}", quoted(name))));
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
        let is_key = |key: &str| key.trim_end().chars().all(|c| c.is_alphanumeric() || c == '_');
        let (key, after) = rest.split_once('=').filter(|(key, _)| is_key(key)).ok_or_else(bad)?;
        let word = after.split_whitespace().next().unwrap_or_default();
        let is_next_key =
            after.starts_with(char::is_whitespace) && !record.0.is_empty() && word.contains('=');
        let (value, after) = match after.trim_start().strip_prefix('"') {
            Some(quoted) => quoted.split_once('"').ok_or_else(bad)?,
            None if is_next_key => ("", after),
            None => after.trim_start().split_at(word.len()),
        };
        record.0.push(place.field(key, value));
        rest = after.trim_start();
    }
    Ok(record)
}
