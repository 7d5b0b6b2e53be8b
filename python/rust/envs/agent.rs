//! The run's end of its conversation with Python.
//!
//! The engine calls its policies and is never called by them, so the run has a thread of its own, where a
//! policy passes each question to Python and waits for the action.

use std::panic::resume_unwind;
use std::sync::mpsc::{Receiver, Sender, TryRecvError};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use gridweave_core::{JobId, Metrics, RunError};

use super::observation::{COLUMNS, Row};
use super::reward::{Cost, Ledger};

/// Waking a thread takes longer than most steps, so each side stays awake for this long.
const AWAKE: Duration = Duration::from_micros(300);

pub(super) enum Turn {
    /// An observation, the jobs that it is about, and the cost so far.
    Question(Vec<Row>, Vec<JobId>, Cost),
    End(Box<Result<Metrics, RunError>>),
}

pub(super) struct Line {
    pub(super) turns: Sender<Turn>,
    pub(super) actions: Receiver<usize>,
    pub(super) rows: usize,
}

/// What the policies of all sites share.
#[derive(Clone)]
pub(super) struct Agent(Arc<Mutex<State>>);

pub(super) struct State {
    pub(super) ledger: Ledger,
    /// With none, every action is the default one.
    line: Option<Line>,
}

impl Agent {
    pub(super) fn new(ledger: Ledger, line: Option<Line>) -> Self {
        Self(Arc::new(Mutex::new(State { ledger, line })))
    }

    /// Only the run's thread takes the lock, and it ends if it unwinds.
    pub(super) fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The open action that the agent takes, if it takes one. `show` fills a row for each action, and
    /// gives the jobs in question.
    pub(super) fn ask(&self, show: impl FnOnce(&mut [Row]) -> Vec<JobId>) -> Option<usize> {
        let state = self.state();
        let line = state.line.as_ref()?;
        let mut rows = vec![[0.0; COLUMNS]; line.rows];
        let jobs = show(&mut rows);
        let is_open = Vec::from_iter(rows.iter().map(|row| row[0] > 0.0));
        let sent = line.turns.send(Turn::Question(rows, jobs, state.ledger.cost)).ok();
        let action = sent.and_then(|()| receive(&line.actions));
        let action =
            action.unwrap_or_else(|| resume_unwind(Box::new("no environment is listening")));
        (is_open.get(action) == Some(&true)).then_some(action)
    }
}

pub(super) fn receive<T>(receiver: &Receiver<T>) -> Option<T> {
    let since = Instant::now();
    loop {
        match receiver.try_recv() {
            Err(TryRecvError::Empty) if since.elapsed() < AWAKE => thread::yield_now(),
            Err(_) => return receiver.recv().ok(),
            Ok(value) => return Some(value),
        }
    }
}
