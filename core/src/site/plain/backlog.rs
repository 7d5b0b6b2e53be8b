//! A site's waiting jobs, indexed so that backfilling need not walk them.

use crate::model::{Cores, JobId, Span};
use crate::site::decisions::Waiting;
use crate::site::sorted::{Item, SortedList};

impl Waiting {
    #[inline]
    pub(super) fn is_like(self, other: Self) -> bool {
        (self.cores, self.duration) == (other.cores, other.duration)
    }
}

impl Item for Waiting {
    type Key = JobId;
    /// No job in the chunk is shorter. A removal leaves it low, and a failed search tightens it.
    type Summary = Span;
    const NOTHING: Span = Span::from_micros(u64::MAX);

    #[inline]
    fn key(&self) -> JobId {
        self.job
    }

    #[inline]
    fn include(&self, shortest: &mut Span) {
        *shortest = self.duration.min(*shortest);
    }

    #[inline]
    fn exclude(&self, _: &mut Span) {}
}

/// The waiting jobs of one width.
#[derive(Debug)]
struct Class {
    cores: Cores,
    /// No job of the class is shorter.
    shortest: Span,
    jobs: SortedList<Waiting>,
}

impl Class {
    /// The oldest job from `from` on that lasts at most `limit`.
    fn first_within(&mut self, from: JobId, limit: Span) -> Option<Waiting> {
        let mut shortest = Waiting::NOTHING;
        for chunk in &mut self.jobs.chunks {
            if chunk.summary <= limit && chunk.bound >= from {
                let found = chunk.items.iter().find(|w| w.duration <= limit && w.job >= from);
                if found.is_some() {
                    return found.copied();
                }
                chunk.summary = Waiting::NOTHING;
                chunk.items.iter().for_each(|waiting| waiting.include(&mut chunk.summary));
            }
            shortest = shortest.min(chunk.summary);
        }
        self.shortest = shortest;
        None
    }
}

#[derive(Debug)]
pub(super) struct Backlog {
    in_order: SortedList<Waiting>,
    /// By width, and none of them empty. Not kept for a queue that never backfills.
    classes: Option<Vec<Class>>,
    pub(super) count: u32,
    pub(super) cores: u64,
    pub(super) core_micros: u128,
}

impl Backlog {
    pub(super) fn new(backfills: bool) -> Self {
        let classes = backfills.then(Vec::new);
        Self { in_order: SortedList::new(), classes, count: 0, cores: 0, core_micros: 0 }
    }

    #[inline]
    pub(super) fn head(&self) -> Option<Waiting> {
        self.in_order.first()
    }

    pub(super) fn iter(&self) -> impl DoubleEndedIterator<Item = &Waiting> {
        self.in_order.iter()
    }

    /// The jobs from `from` on, in order.
    pub(super) fn iter_from(&self, from: JobId) -> impl Iterator<Item = &Waiting> {
        let chunks = &self.in_order.chunks[self.in_order.chunk_for(from)..];
        chunks.iter().flat_map(|chunk| &chunk.items).skip_while(move |waiting| waiting.job < from)
    }

    pub(super) fn insert(&mut self, waiting: Waiting) {
        self.in_order.insert(waiting);
        self.count += 1;
        self.cores += u64::from(waiting.cores.0);
        self.core_micros += core_micros(waiting);
        let Some(classes) = &mut self.classes else { return };
        let index = classes.partition_point(|class| class.cores < waiting.cores);
        if classes.get(index).is_none_or(|class| class.cores != waiting.cores) {
            let jobs = SortedList::new();
            classes.insert(index, Class { cores: waiting.cores, shortest: Waiting::NOTHING, jobs });
        }
        classes[index].jobs.insert(waiting);
        waiting.include(&mut classes[index].shortest);
    }

    pub(super) fn remove(&mut self, job: JobId) {
        let Some(waiting) = self.in_order.remove(job) else { return };
        self.count -= 1;
        self.cores -= u64::from(waiting.cores.0);
        self.core_micros -= core_micros(waiting);
        let Some(classes) = &mut self.classes else { return };
        let index = classes.partition_point(|class| class.cores < waiting.cores);
        classes[index].jobs.remove(job);
        if classes[index].jobs.first().is_none() {
            classes.remove(index);
        }
    }

    /// The oldest job from `from` on that needs at most `free` cores and lasts at most
    /// `longest(its cores)`.
    pub(super) fn first_that_fits(
        &mut self,
        from: JobId,
        free: Cores,
        mut longest: impl FnMut(Cores) -> Span,
    ) -> Option<Waiting> {
        let classes = self.classes.iter_mut().flatten().take_while(|class| class.cores <= free);
        classes
            .filter_map(|class| {
                let limit = longest(class.cores);
                if class.shortest > limit { None } else { class.first_within(from, limit) }
            })
            .min_by_key(|waiting| waiting.job)
    }
}

fn core_micros(waiting: Waiting) -> u128 {
    u128::from(waiting.cores.0) * u128::from(waiting.duration.as_micros())
}
