//! All that goes to standard output and standard error.

use std::cell::RefCell;
use std::fmt::Display;
use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::Error;
use crate::output::{Table, printable_lines, to_json};
use crate::runs::pool::{Pool, Progress};

/// How a result is printed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, clap::ValueEnum)]
pub(crate) enum Format {
    /// For people
    #[default]
    Table,
    /// For scripts
    Json,
    /// For spreadsheets, where the result is a table
    Csv,
}

/// What a command would have printed.
#[derive(Debug, Default)]
pub struct Printed {
    /// To standard output.
    pub output: String,
    /// To standard error.
    pub notes: Vec<String>,
}

/// What takes the place of the process's own arguments and streams, for a command that another program runs.
pub(super) struct Session {
    pub(super) arguments: Vec<String>,
    pub(super) cancel: Arc<AtomicBool>,
    /// With none, the command prints as usual.
    pub(super) printed: Option<Printed>,
}

thread_local! {
    static SESSION: RefCell<Option<Session>> = const { RefCell::new(None) };
}

impl Session {
    pub(super) fn hold<T>(self, work: impl FnOnce() -> T) -> (T, Printed) {
        SESSION.set(Some(self));
        let result = work();
        (result, SESSION.take().and_then(|session| session.printed).unwrap_or_default())
    }
}

/// Whether a session kept the text.
fn is_kept(keep: impl FnOnce(&mut Printed)) -> bool {
    SESSION.with_borrow_mut(|session| {
        session.as_mut().and_then(|session| session.printed.as_mut()).map(keep).is_some()
    })
}

/// The command line, from the program's name on.
pub(crate) fn arguments() -> Vec<String> {
    let own = || std::env::args_os().map(|word| word.to_string_lossy().into_owned()).collect();
    SESSION.with_borrow(|session| {
        session.as_ref().map_or_else(own, |session| session.arguments.clone())
    })
}

/// What another program sets to stop the command.
pub(crate) fn cancel_flag() -> Option<Arc<AtomicBool>> {
    SESSION.with_borrow(|session| Some(session.as_ref()?.cancel.clone()))
}

/// Prints lines for people to standard output, ending with one line break.
pub(crate) fn print(lines: impl Display) -> Result<(), Error> {
    let lines = printable_lines(&lines.to_string());
    print_raw(&format!("{}\n", lines.strip_suffix('\n').unwrap_or(&lines)))
}

/// Prints text that is already safe. A reader that has gone, such as `head`, is no error.
pub(crate) fn print_raw(text: &str) -> Result<(), Error> {
    if is_kept(|printed| printed.output += text) {
        return Ok(());
    }
    let mut stdout = io::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::failure(format!("cannot write to standard output: {error}")))
        }
        _ => Ok(()),
    }
}

/// Prints indented JSON to standard output.
pub(crate) fn print_json(value: &impl serde::Serialize) -> Result<(), Error> {
    print_raw(&to_json(value)?)
}

/// Tells the user something on standard error.
pub(crate) fn note(lines: impl Display) {
    if is_kept(|printed| printed.notes.push(lines.to_string())) {
        return;
    }
    // If standard error is closed, there is nobody left to tell.
    let _ = writeln!(io::stderr(), "{}", printable_lines(&lines.to_string()));
}

/// Warns the user on standard error.
pub(crate) fn warn(lines: impl Display) {
    note(format_args!("warning: {lines}"));
}

/// Prints a table to standard output.
pub(crate) fn print_table(table: &Table, format: Format) -> Result<(), Error> {
    match format {
        Format::Table => print(table),
        Format::Csv => print_raw(&table.to_csv()),
        Format::Json => print_json(table),
    }
}

/// A pool that shows its progress as a bar on standard error, if that is a terminal.
pub(crate) fn pool(threads: Option<NonZeroUsize>) -> Pool {
    let shown = Mutex::new(None);
    Pool::new(threads).cancelled_by(cancel_flag()).watched(move |progress| {
        let mut shown = shown.lock().expect("drawing a bar does not panic");
        match progress {
            Progress::Resumed { saved, total } => {
                note(format!("resuming: {saved} of {total} runs are saved"));
            }
            Progress::Began { label, total } => *shown = Some(progress_bar(label, total)),
            Progress::Advanced => shown.iter().for_each(|bar| bar.inc(1)),
            Progress::Ended => *shown = None,
        }
    })
}

/// It clears itself when it is dropped.
fn progress_bar(label: &str, length: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {pos}/{len}, about {eta} left")
        .expect("the template is valid");
    ProgressBar::new(length as u64)
        .with_style(style)
        .with_message(label.to_owned())
        .with_finish(ProgressFinish::AndClear)
}
