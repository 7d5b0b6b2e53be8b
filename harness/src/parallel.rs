//! Independent pieces of work on several threads, with a progress bar on a terminal.

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicUsize, Ordering};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// The number of threads that the user asked for, or else one for each core.
pub(crate) fn threads(asked: Option<NonZeroUsize>) -> NonZeroUsize {
    asked.or_else(|| std::thread::available_parallelism().ok()).unwrap_or(NonZeroUsize::MIN)
}

/// A bar on standard error, if that is a terminal. It clears itself when it is dropped.
pub(crate) fn progress_bar(label: &str, length: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {pos}/{len}, about {eta} left")
        .expect("the template is valid");
    ProgressBar::new(length as u64)
        .with_style(style)
        .with_message(label.to_owned())
        .with_finish(ProgressFinish::AndClear)
}

/// Applies `work` to every item. The results are in the items' order on any number of threads.
pub(crate) fn map<T: Sync, R: Send>(
    label: &str,
    threads: NonZeroUsize,
    items: &[T],
    work: impl Fn(&T) -> R + Sync,
) -> Vec<R> {
    let bar = progress_bar(label, items.len());
    let next = AtomicUsize::new(0);
    let (sender, receiver) = crossbeam::channel::unbounded();
    crossbeam::scope(|scope| {
        for _ in 0..threads.get().min(items.len()) {
            scope.spawn(|_| {
                loop {
                    let index = next.fetch_add(1, Ordering::Relaxed);
                    let Some(item) = items.get(index) else { break };
                    sender.send((index, work(item))).expect("the receiver outlives the scope");
                    bar.inc(1);
                }
            });
        }
    })
    .unwrap_or_else(|panic| std::panic::resume_unwind(panic));
    let mut results: Vec<_> = receiver.try_iter().collect();
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_keep_their_order_when_the_first_item_ends_last() {
        let (sender, receiver) = crossbeam::channel::bounded(1);
        let squares = map("", NonZeroUsize::new(2).unwrap(), &[0, 1, 2, 3], |&item| {
            match item {
                0 => receiver.recv().unwrap(),
                3 => sender.send(()).unwrap(),
                _ => {}
            }
            item * item
        });
        assert_eq!(squares, [0, 1, 4, 9]);
    }
}
