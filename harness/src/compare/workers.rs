//! Running work on several threads, so that a piece that panics or hangs costs only itself.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use crate::Error;

/// A piece of work. It should stop soon after its flag is raised.
pub(super) type Work<T> = Box<dyn FnOnce(Arc<AtomicBool>) -> Result<T, String> + Send>;

/// Runs the numbered pieces, and hands each result to `finished` as it comes.
///
/// A piece that overruns `timeout` is told to stop and is given up. Nothing can stop a thread in
/// an endless loop, which is why the threads are not scoped: it lives on until the program ends.
pub(super) fn execute<T: Send + 'static>(
    threads: NonZeroUsize,
    timeout: Duration,
    pieces: impl Iterator<Item = Result<(usize, Work<T>), Error>>,
    mut finished: impl FnMut(usize, Result<T, String>) -> Result<(), Error>,
) -> Result<(), Error> {
    let (sender, receiver) = crossbeam::channel::unbounded();
    let mut pieces = pieces.peekable();
    let mut running = BTreeMap::new();
    let mut ended = None;
    loop {
        while running.len() < threads.get()
            && let Some(piece) = pieces.next()
        {
            let (number, work) = piece?;
            let (since, flag) = (Instant::now(), Arc::new(AtomicBool::new(false)));
            running.insert(number, Running { since, flag: flag.clone() });
            let sender = sender.clone();
            let body = move || {
                let result = without_panic(|| work(flag));
                // A late piece is given up, however soon its lateness is noticed.
                if since.elapsed() <= timeout {
                    let _ = sender.send((number, result));
                }
            };
            std::thread::Builder::new()
                .stack_size(STACK_BYTES)
                .spawn(body)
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
        let (number, result) = receiver
            .recv_timeout(timeout.saturating_sub(piece.since.elapsed()))
            .unwrap_or_else(|_| (oldest, Err(overrun(timeout))));
        ended = running.remove(&number).map(|_| (number, result));
    }
}

/// As much as the main thread usually has, so that what works in `run` works here.
const STACK_BYTES: usize = 8 << 20;

struct Running {
    since: Instant,
    flag: Arc<AtomicBool>,
}

impl Drop for Running {
    fn drop(&mut self) {
        self.flag.store(true, Ordering::Relaxed);
    }
}

fn overrun(timeout: Duration) -> String {
    let limit = gridweave_core::Span::from_secs_f64(timeout.as_secs_f64());
    format!("it did not end within {limit}; --timeout allows more")
}

fn without_panic<T>(work: impl FnOnce() -> Result<T, String>) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or_else(|| panic.downcast_ref::<&str>().copied());
        Err(format!("it panicked: {}", text.unwrap_or("no message")))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_and_a_hang_cost_only_their_own_results() {
        let (release, hold) = crossbeam::channel::bounded::<()>(0);
        let pieces: [Work<u32>; 4] = [
            Box::new(|_| panic!("division by {}", "zero")),
            Box::new(move |_| hold.recv().map(|()| 0).map_err(|error| error.to_string())),
            Box::new(|_| Err("a lock has two holders".into())),
            Box::new(|_| Ok(7)),
        ];
        let mut results = Vec::new();
        let pieces = pieces.into_iter().enumerate().map(Ok);
        execute(NonZeroUsize::MIN, Duration::from_secs(2), pieces, |_, result| {
            results.push(result);
            Ok(())
        })
        .unwrap();
        drop(release);
        let expected = [
            Err("it panicked: division by zero".into()),
            Err("it did not end within 2s; --timeout allows more".into()),
            Err("a lock has two holders".into()),
            Ok(7),
        ];
        assert_eq!(results, expected);
    }
}
