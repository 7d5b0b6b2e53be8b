//! Independent pieces of work on several threads.

use std::any::Any;
use std::collections::BTreeMap;
use std::io;
use std::num::NonZeroUsize;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::thread;
use std::time::{Duration, Instant};

use gridweave_core::RunError;

use crate::Error;

/// How soon a cancellation is noticed.
const LOOK_EVERY: Duration = Duration::from_millis(50);

/// As much as the main thread usually has, so that what works in `run` works here.
const STACK_BYTES: usize = 8 << 20;

/// How a program that has loaded this code runs work on a thread that it did not start.
pub(crate) type Host = fn(&mut (dyn FnMut() + Send));

pub(crate) static HOST: OnceLock<Host> = OnceLock::new();

/// How many pieces of work run at once, and who hears of their progress.
pub(crate) struct Pool {
    threads: NonZeroUsize,
    watcher: Box<dyn Fn(Progress<'_>) + Send + Sync>,
    /// Once it is set, pieces that may hang are given up.
    cancel: Option<Arc<AtomicBool>>,
}

/// News for whoever waits.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Progress<'a> {
    /// So many of a batch's runs were found on disk.
    Resumed { saved: usize, total: usize },
    /// A task of so many steps has begun.
    Began { label: &'a str, total: usize },
    /// One more step is done.
    Advanced,
    /// The task is over, whether or not all its steps were done.
    Ended,
}

/// A task that the watcher knows of. It ends when this is dropped.
pub(super) struct Task<'a>(&'a Pool);

/// A piece of work. It should stop soon after its flag is raised.
pub(super) type Work<'a, T> = Box<dyn FnOnce(&AtomicBool) -> T + Send + 'a>;

/// Why a piece of work gave nothing.
#[derive(Debug)]
pub(super) enum Lost {
    Panicked(Box<dyn Any + Send>),
    TimedOut,
}

impl Pool {
    /// As many threads as were asked for, or else one for each core. Nobody watches it.
    pub(crate) fn new(threads: Option<NonZeroUsize>) -> Self {
        let threads = threads.or_else(|| thread::available_parallelism().ok());
        Self {
            threads: threads.unwrap_or(NonZeroUsize::MIN),
            watcher: Box::new(|_| {}),
            cancel: None,
        }
    }

    pub(crate) fn watched(self, watcher: impl Fn(Progress<'_>) + Send + Sync + 'static) -> Self {
        Self { watcher: Box::new(watcher), ..self }
    }

    pub(crate) fn cancelled_by(self, cancel: Option<Arc<AtomicBool>>) -> Self {
        Self { cancel, ..self }
    }

    pub(super) fn tell(&self, progress: Progress<'_>) {
        (self.watcher)(progress);
    }

    pub(super) fn begin(&self, label: &str, total: usize) -> Task<'_> {
        self.tell(Progress::Began { label, total });
        Task(self)
    }

    /// Applies `work` to every item, and passes on a panic. The results are in the items' order on
    /// any number of threads.
    pub(crate) fn map<T: Sync, R: Send>(
        &self,
        label: &str,
        items: &[T],
        work: impl Fn(&T) -> R + Sync,
    ) -> Vec<R> {
        let results: Vec<_> = items.iter().map(|_| Mutex::new(None)).collect();
        self.for_each(label, items.len(), &|number| {
            let result = work(&items[number]);
            *results[number].lock().expect("nothing panics under the lock") = Some(result);
        });
        let taken = results.into_iter().map(|result| result.into_inner().ok().flatten());
        taken.map(|result| result.expect("every piece has run")).collect()
    }

    /// The part of `map` that is compiled once for all types.
    fn for_each(&self, label: &str, count: usize, work: &(dyn Fn(usize) + Sync)) {
        let task = self.begin(label, count);
        let pieces = (0..count).map(|number| Box::new(move |_: &_| work(number)) as Work<'_, ()>);
        let finished = |_, result| {
            match result {
                Ok(()) => {}
                Err(Lost::Panicked(panic)) => resume_unwind(panic),
                Err(Lost::TimedOut) => unreachable!("there is no time limit"),
            }
            task.advance();
            Ok(())
        };
        thread::scope(|scope| {
            let spawn = |body| builder().spawn_scoped(scope, body).map(drop);
            self.dispatch(Duration::MAX, pieces.enumerate().map(Ok), spawn, finished)
        })
        .expect("the system has a thread to give");
    }

    /// Runs the numbered pieces, and hands each result to `finished` as it comes. A piece that
    /// panics or hangs costs only itself.
    ///
    /// A piece that overruns `timeout` is told to stop and is given up. Nothing can stop a thread in
    /// an endless loop, which is why the threads are not scoped: it lives on until the program ends.
    pub(super) fn execute<T: Send + 'static>(
        &self,
        timeout: Duration,
        pieces: impl Iterator<Item = Result<(usize, Work<'static, T>), Error>>,
        finished: impl FnMut(usize, Result<T, Lost>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.dispatch(timeout, pieces, |body| builder().spawn(body).map(drop), finished)
    }

    /// Takes only one piece more than there are threads, so pieces may be large.
    fn dispatch<'a, T: Send + 'a>(
        &self,
        timeout: Duration,
        pieces: impl Iterator<Item = Result<(usize, Work<'a, T>), Error>>,
        spawn: impl Fn(Box<dyn FnOnce() + Send + 'a>) -> io::Result<()>,
        mut finished: impl FnMut(usize, Result<T, Lost>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let (sender, receiver) = crossbeam::channel::unbounded();
        let mut pieces = pieces.peekable();
        let mut running = BTreeMap::new();
        let mut ended = None;
        loop {
            while running.len() < self.threads.get()
                && let Some(piece) = pieces.next()
            {
                let (number, work) = piece?;
                let (since, flag) = (Instant::now(), Arc::new(AtomicBool::new(false)));
                running.insert(number, Running { since, flag: flag.clone() });
                let sender = sender.clone();
                let body = move || {
                    let (mut work, mut result) = (Some(work), None);
                    let mut run = || {
                        result =
                            work.take().map(|work| catch_unwind(AssertUnwindSafe(|| work(&flag))))
                    };
                    match HOST.get() {
                        Some(host) => host(&mut run),
                        None => run(),
                    }
                    let result = result.expect("a host runs the work once");
                    // A late piece is given up, however soon its lateness is noticed.
                    if since.elapsed() <= timeout {
                        let _ = sender.send((number, result.map_err(Lost::Panicked)));
                    }
                };
                spawn(Box::new(body))
                    .map_err(|error| Error::failure(format!("cannot start a thread: {error}")))?;
            }
            // Saving a result and preparing the next piece happen while every thread has work.
            if let Some((number, result)) = ended.take() {
                finished(number, result)?;
            }
            pieces.peek();
            let Some((&oldest, piece)) = running.iter().min_by_key(|(_, piece)| piece.since) else {
                return Ok(());
            };
            let left = timeout.saturating_sub(piece.since.elapsed());
            let cancel = self.cancel.as_ref().filter(|_| timeout < Duration::MAX);
            if cancel.is_some_and(|flag| flag.load(Ordering::Relaxed)) {
                return Err(RunError::Cancelled.into());
            }
            let wait = cancel.map_or(left, |_| left.min(LOOK_EVERY));
            let (number, result) = match receiver.recv_timeout(wait) {
                Ok(ended) => ended,
                Err(_) if wait < left => continue,
                Err(_) => (oldest, Err(Lost::TimedOut)),
            };
            ended = running.remove(&number).map(|_| (number, result));
        }
    }
}

impl Task<'_> {
    pub(super) fn advance(&self) {
        self.0.tell(Progress::Advanced);
    }
}

impl Drop for Task<'_> {
    fn drop(&mut self) {
        self.0.tell(Progress::Ended);
    }
}

fn builder() -> thread::Builder {
    thread::Builder::new().stack_size(STACK_BYTES)
}

struct Running {
    since: Instant,
    flag: Arc<AtomicBool>,
}

impl Drop for Running {
    fn drop(&mut self) {
        self.flag.store(true, Ordering::Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_keep_their_order_when_the_first_item_ends_last() {
        let (sender, receiver) = crossbeam::channel::bounded(1);
        let squares = Pool::new(NonZeroUsize::new(2)).map("", &[0, 1, 2, 3], |&item| {
            match item {
                0 => receiver.recv().unwrap(),
                3 => sender.send(()).unwrap(),
                _ => {}
            }
            item * item
        });
        assert_eq!(squares, [0, 1, 4, 9]);
    }

    #[test]
    fn a_panic_and_a_hang_cost_only_their_own_results() {
        let (release, hold) = crossbeam::channel::bounded::<u32>(0);
        let pieces: [Work<'_, u32>; 3] = [
            Box::new(|_| panic!("division by zero")),
            Box::new(move |_| hold.recv().unwrap_or(0)),
            Box::new(|_| 7),
        ];
        let mut results = Vec::new();
        let pieces = pieces.into_iter().enumerate().map(Ok);
        let finished = |_, result| {
            results.push(result);
            Ok(())
        };
        Pool::new(NonZeroUsize::new(1)).execute(Duration::from_secs(2), pieces, finished).unwrap();
        drop(release);
        assert!(matches!(results[..], [Err(Lost::Panicked(_)), Err(Lost::TimedOut), Ok(7)]));
    }
}
