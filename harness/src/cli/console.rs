//! All that goes to standard output and standard error.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::sync::{Arc, Mutex};

use gridweave_core::Catalog;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use tracing_subscriber::EnvFilter;

use crate::Error;
use crate::commands::{Context, Note, Outcome};
use crate::output::printable_lines;
use crate::render::report::{Format, Report};
use crate::runs::pool::Progress;

/// A context whose notes go to standard error, and its progress too if that is a terminal.
pub(super) fn context(catalog: Catalog, command_line: Vec<String>) -> Context {
    let mut cx = Context::new(catalog, command_line, Arc::new(tell));
    let shown = Mutex::new(None);
    cx.watcher = Arc::new(move |progress| {
        let mut shown = shown.lock().expect("drawing a bar does not panic");
        match progress {
            Progress::Began { label, total } => *shown = Some(progress_bar(label, total)),
            Progress::Advanced => shown.iter().for_each(|bar| bar.inc(1)),
            Progress::Resumed { .. } | Progress::Ended => *shown = None,
        }
    });
    cx
}

/// Prints the report and then its notes, and gives its failure.
pub(super) fn present(outcome: Outcome<impl Report>, format: Format) -> Result<(), Error> {
    print(&format.render(&outcome.report)?)?;
    let is_told =
        |note: &Note| format == Format::Table || !matches!(note, Note::Hint(_) | Note::Caveats(_));
    outcome.notes.into_iter().filter(is_told).for_each(tell);
    outcome.failure.map_or(Ok(()), Err)
}

/// A reader that has gone, such as `head`, is no error.
fn print(text: &str) -> Result<(), Error> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::failure(format!("cannot write to standard output: {error}")))
        }
        _ => Ok(()),
    }
}

/// Tells the user something on standard error.
pub(super) fn tell(lines: impl Display) {
    // If standard error is closed, there is nobody left to tell.
    let _ = writeln!(io::stderr(), "{}", printable_lines(&lines.to_string()));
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

/// Logs to standard error as `RUST_LOG` says, or else with a `verbosity` of 1 or more.
pub fn start_logging(verbosity: u8) {
    let filter = match verbosity {
        0 if std::env::var_os(EnvFilter::DEFAULT_ENV).is_none() => return,
        0 => EnvFilter::from_default_env(),
        1 => EnvFilter::new("debug"),
        _ => EnvFilter::new("trace"),
    };
    // If the program has a subscriber of its own, that one stays.
    let _ = tracing_subscriber::fmt()
        .with_env_filter(filter)
        .with_writer(io::stderr)
        .with_ansi(io::stderr().is_terminal())
        .log_internal_errors(false)
        .without_time()
        .try_init();
}
