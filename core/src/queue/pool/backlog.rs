//! A site's waiting jobs, indexed so that backfilling need not walk them.

use std::ops::Range;

use crate::model::{Cores, JobId, Span};
use crate::queue::decisions::Waiting;
use crate::queue::forecast::Load;
use crate::queue::sorted::{Item, SortedList};

impl Waiting {
    #[inline]
    pub(super) fn load(self) -> Load {
        Load::of(self.cores.0, self.duration.as_micros())
    }

    #[inline]
    pub(super) fn is_like(self, other: Self) -> bool {
        (self.cores, self.duration) == (other.cores, other.duration)
    }
}

/// All the jobs from this one on.
#[inline]
pub(super) fn onward(from: JobId) -> Range<JobId> {
    from..JobId::new(u32::MAX as usize)
}

/// What holds for the jobs of a chunk. A removal leaves it loose, and a failed search tightens it.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Bounds {
    /// No job is shorter.
    shortest: Span,
    /// Unless the chunk is mixed, all its jobs have these cores and last as long as the shortest.
    cores: Cores,
    is_mixed: bool,
}

impl Item for Waiting {
    type Key = JobId;
    type Summary = Bounds;
    const NOTHING: Bounds = Bounds { shortest: Span::FOR_EVER, cores: Cores(0), is_mixed: false };

    #[inline]
    fn key(&self) -> JobId {
        self.job
    }

    #[inline]
    fn include(&self, bounds: &mut Bounds) {
        let is_unlike = (bounds.cores != self.cores) | (bounds.shortest != self.duration);
        bounds.is_mixed |= is_unlike & (bounds.cores != Cores(0));
        (bounds.shortest, bounds.cores) = (self.duration.min(bounds.shortest), self.cores);
    }

    #[inline]
    fn exclude(&self, _: &mut Bounds, _: &[Self]) {}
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
        let mut shortest = Span::FOR_EVER;
        for chunk in &mut self.jobs.chunks {
            if chunk.summary.shortest <= limit && chunk.bound >= from {
                let found = chunk.items.iter().find(|w| w.duration <= limit && w.job >= from);
                if found.is_some() {
                    return found.copied();
                }
                chunk.summary = Waiting::summary_of(&chunk.items);
            }
            shortest = shortest.min(chunk.summary.shortest);
        }
        self.shortest = shortest;
        None
    }
}

#[derive(Debug)]
pub(super) struct Backlog {
    in_order: SortedList<Waiting>,
    /// Not kept for a queue in which no job passes another.
    classes: Option<Classes>,
    /// The guests, apart from those, at a site that has a cap on them.
    capped: Classes,
    pub(super) load: Load,
}

impl Backlog {
    pub(super) fn new(may_pass: bool) -> Self {
        let (classes, capped) = (may_pass.then(Classes::default), Classes::default());
        Self { in_order: SortedList::new(), classes, capped, load: Load::default() }
    }

    /// The oldest job, but for the guests that need more than the `room` under the cap.
    #[inline]
    pub(super) fn head(&mut self, room: Cores) -> Option<Waiting> {
        if self.capped.0.is_empty() {
            return self.in_order.first();
        }
        self.first_within_cap(onward(JobId::new(0)), (Cores(u32::MAX), room), |_| Span::FOR_EVER)
    }

    pub(super) fn iter(&self) -> impl DoubleEndedIterator<Item = &Waiting> {
        self.in_order.iter()
    }

    /// The jobs from `from` on, in order.
    pub(super) fn iter_from(&self, from: JobId) -> impl Iterator<Item = &Waiting> {
        self.parts(from, None).flat_map(|(jobs, _)| jobs)
    }

    /// The jobs from `from` on that are older than `before`, in chunks, and whether each may be mixed.
    fn parts(
        &self,
        from: JobId,
        before: Option<JobId>,
    ) -> impl Iterator<Item = (&[Waiting], bool)> {
        let chunks = &self.in_order.chunks[self.in_order.chunk_for(from)..];
        chunks.iter().enumerate().map_while(move |(index, chunk)| {
            let older_than = |job| chunk.items.partition_point(|waiting| waiting.job < job);
            let end =
                before.filter(|&job| job <= chunk.bound).map_or(chunk.items.len(), older_than);
            let begin = if index == 0 { older_than(from).min(end) } else { 0 };
            (end > 0).then(|| (&chunk.items[begin..end], chunk.summary.is_mixed))
        })
    }

    /// The same jobs in runs of like ones: the last of each run, and its length.
    pub(super) fn runs(&self, from: JobId, before: JobId) -> impl Iterator<Item = (Waiting, u32)> {
        let mut parts = self.parts(from, Some(before)).fuse();
        let (mut jobs, mut is_mixed): (&[Waiting], _) = (&[], true);
        std::iter::from_fn(move || {
            let mut run: Option<(Waiting, u32)> = None;
            loop {
                let Some(&first) = jobs.first() else {
                    let Some(part) = parts.next() else { return run };
                    (jobs, is_mixed) = part;
                    continue;
                };
                if run.is_some_and(|(last, _)| !last.is_like(first)) {
                    return run;
                }
                let like = match is_mixed {
                    true => jobs.iter().take_while(|waiting| waiting.is_like(first)).count(),
                    false => jobs.len(),
                };
                run = Some((jobs[like - 1], run.map_or(0, |(_, count)| count) + like as u32));
                jobs = &jobs[like..];
            }
        })
    }

    pub(super) fn insert(&mut self, waiting: Waiting, is_capped: bool) {
        self.in_order.insert(waiting);
        self.load.add(waiting.load());
        let classes = if is_capped { Some(&mut self.capped) } else { self.classes.as_mut() };
        classes.into_iter().for_each(|classes| classes.insert(waiting));
    }

    pub(super) fn remove(&mut self, job: JobId) -> Option<Waiting> {
        let waiting = self.in_order.remove(job)?;
        self.load.remove(waiting.load());
        if !self.capped.remove(waiting)
            && let Some(classes) = &mut self.classes
        {
            classes.remove(waiting);
        }
        Some(waiting)
    }

    /// The oldest job `among` these that needs at most `free` cores and lasts at most `longest(its cores)`,
    /// which is asked about the widest first. Guests under a cap are left out.
    #[inline]
    pub(super) fn first_that_fits(
        &mut self,
        among: Range<JobId>,
        free: Cores,
        longest: impl FnMut(Cores) -> Span,
    ) -> Option<Waiting> {
        self.classes.as_mut()?.first_that_fits(among, free, longest)
    }

    /// The same with the guests that need at most the `room` under the cap.
    #[inline]
    pub(super) fn first_within_cap(
        &mut self,
        among: Range<JobId>,
        (free, room): (Cores, Cores),
        mut longest: impl FnMut(Cores) -> Span,
    ) -> Option<Waiting> {
        let own = self.first_that_fits(among.clone(), free, &mut longest);
        if self.capped.0.is_empty() {
            return own;
        }
        let older = among.start..own.map_or(among.end, |own| own.job);
        self.capped.first_that_fits(older, free.min(room), longest).or(own)
    }
}

/// Waiting jobs by width. No class is empty.
#[derive(Debug, Default)]
struct Classes(Vec<Class>);

impl Classes {
    fn insert(&mut self, waiting: Waiting) {
        let classes = &mut self.0;
        let index = classes.partition_point(|class| class.cores < waiting.cores);
        if classes.get(index).is_none_or(|class| class.cores != waiting.cores) {
            let jobs = SortedList::new();
            classes.insert(index, Class { cores: waiting.cores, shortest: Span::FOR_EVER, jobs });
        }
        classes[index].jobs.insert(waiting);
        classes[index].shortest = classes[index].shortest.min(waiting.duration);
    }

    /// Gives whether it was here.
    #[inline]
    fn remove(&mut self, waiting: Waiting) -> bool {
        let index = self.0.partition_point(|class| class.cores < waiting.cores);
        let was_here =
            self.0.get_mut(index).is_some_and(|class| class.jobs.remove(waiting.job).is_some());
        if was_here && self.0[index].jobs.first().is_none() {
            self.0.remove(index);
        }
        was_here
    }

    fn first_that_fits(
        &mut self,
        among: Range<JobId>,
        free: Cores,
        mut longest: impl FnMut(Cores) -> Span,
    ) -> Option<Waiting> {
        let classes = &mut self.0;
        let narrow = classes.iter().take_while(|class| class.cores <= free).count();
        let mut oldest: Option<Waiting> = None;
        for class in classes[..narrow].iter_mut().rev() {
            let before = oldest.map_or(among.end, |oldest| oldest.job);
            if class.jobs.chunks.last().is_none_or(|chunk| chunk.bound < among.start)
                || class.jobs.first().is_some_and(|first| first.job >= before)
            {
                continue;
            }
            let limit = longest(class.cores);
            if class.shortest <= limit
                && let Some(found) = class.first_within(among.start, limit)
                && found.job < before
            {
                oldest = Some(found);
            }
        }
        oldest
    }
}
