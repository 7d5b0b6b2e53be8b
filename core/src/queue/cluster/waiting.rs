//! What happens at a site when a job comes or goes, and how those that wait are kept in order.

use super::records::Record;
use super::state::ClusterState;
use crate::model::{Job, JobId, Span, Time};
use crate::queue::forecast::{DEPTH, Load, Status};
use crate::queue::order::{Entry, Filing, QueuedJob, Spot, Walk};

/// A queue of more jobs than this files them in lines. Slurm's backfill pass looks at hundreds anyway.
const DEEP: usize = 64;
const DEEP_FOR_SLURM: usize = 512;

impl ClusterState {
    /// Adds a job to the queue. By its user's estimate it would take `limit`.
    pub(super) fn push(&mut self, job: Job<'_>, limit: Span, mut eligible: Time, now: Time) {
        let (classes, request) = (self.classes_of(job), job.request());
        let class = *classes.first().expect("a job was queued at a site that it does not fit");
        let estimate = self.policies.predictor.ask(|policy| policy.predict(job, now));
        let estimate = estimate.or_else(|| self.policies.order.ask(|policy| policy.estimate(job)));
        let estimate = estimate.map_or(job.estimate(), |own| own.min(Span::LIMIT));
        let duration = estimate.scaled(limit, job.estimate());
        self.has_predictions |= duration < limit || self.policies.predictor.is_filled();
        let mut seniority = job.id();
        if let Some((stop, slurm)) = self.requeued.remove(&job.id()).zip(self.slurm) {
            seniority =
                JobId::new(self.world.stored_jobs().partition_point(|own| own.submit <= stop));
            eligible = eligible.max(stop + slurm.requeue_delay);
            self.alarms.insert(eligible);
        }
        let accrues = self.counters.begin_accruing(job.id(), &self.classes.get(class).claim);
        let slot = self.records.insert(Record {
            job: job.id(),
            stored: *job.stored,
            estimate,
            eligible,
            accrues_from: if accrues { eligible } else { Time::NEVER },
            limit,
            duration,
            attained: self.attained.remove(&job.id()).unwrap_or_default(),
            class,
            has_several_places: classes.len() > 1,
            is_seen: false,
            run: None,
        }) as u32;
        self.slots.insert(job.id(), slot);
        self.arrived.push(slot);
        self.queued.add(self.size(slot), duration.as_micros());
        self.count_waiting_guest(slot, Load::add);
        for index in classes {
            let queued = self.records[slot as usize].view(&self.world, &self.classes, index);
            let rank = self.policies.order.rank(queued, now);
            let planned = self.planned(slot, index);
            let least = request.min_time.filter(|_| self.slurm.is_some()).unwrap_or(planned);
            if self.expected_ends.is_none() && (planned != duration || least < planned) {
                self.expected_ends = Some(self.nodes.ends().to_vec());
            }
            let class = self.classes.get(index);
            if class.is_exclusive_user && !self.tenancy.counts_users() {
                let of = |slot| {
                    (self.classes.get(self.records[slot as usize].class), self.nodes.holding(slot))
                };
                self.tenancy.count_users(self.nodes.ends().iter().map(|own| of(own.1)));
            }
            self.waiting.insert(Entry {
                precedence: class.precedence,
                rank,
                duration: least.min(planned),
                submit: job.submit(),
                seniority,
                job: job.id(),
                slot,
                class: index,
                need: class.need,
                is_conditional: !class.claim.is_empty()
                    || class.reservation.is_some()
                    || eligible > now,
                is_task: request.array.is_some(),
                is_part: request.heterogeneous.is_some(),
                is_gone: false,
            });
        }
    }

    #[inline]
    fn count_waiting_guest(&mut self, slot: u32, count: fn(&mut Load, Load)) {
        let Record { class, duration, .. } = self.records[slot as usize];
        if self.is_capped(class) {
            let (cores, gpus) = self.size(slot);
            self.lent
                .iter_mut()
                .for_each(|lent| count(&mut lent.queued, Load::of(cores, duration.as_micros())));
            count(&mut self.lent_gpus[0], Load::of(gpus, duration.as_micros()));
        }
    }

    /// A job no longer waits, so another may gain age in its place.
    pub(super) fn dequeue(&mut self, slot: u32, now: Time) {
        let Record { duration, accrues_from, class, .. } = self.records[slot as usize];
        self.queued.remove(self.size(slot), duration.as_micros());
        self.count_waiting_guest(slot, Load::remove);
        if accrues_from == Time::NEVER {
            return;
        }
        let Self { counters, classes, records, slots, .. } = self;
        let parked = |job| {
            let record = &records[*slots.get(&job)? as usize];
            (record.run.is_none() && record.accrues_from == Time::NEVER)
                .then(|| &classes.get(record.class).claim)
        };
        for job in counters.end_accruing(&classes.get(class).claim, parked) {
            let record = &mut records[slots[&job] as usize];
            record.accrues_from = now.max(record.eligible);
        }
    }

    /// The first of the jobs that the last pass left waiting, but for those that something holds.
    pub(super) fn contenders(&self, now: Time) -> impl Iterator<Item = &Entry> {
        let seen = self.queued.cores.jobs as usize - self.arrived.len();
        self.seen_entries().take(seen.min(DEPTH)).filter(move |entry| !self.is_held(entry, now))
    }

    /// The first place of each job that the last pass left waiting.
    pub(super) fn seen_entries(&self) -> impl DoubleEndedIterator<Item = &Entry> {
        self.waiting.iter().filter(|entry| {
            let record = &self.records[entry.slot as usize];
            record.is_seen && record.class == entry.class
        })
    }

    /// The first place of a job that waits.
    pub(super) fn spot(&self, job: JobId) -> Option<Spot> {
        self.waiting.find(job, self.slot(job)?)
    }

    pub(super) fn withdraw(&mut self, job: JobId, now: Time) {
        let Some((spot, slot)) = self.spot(job).zip(self.slots.remove(&job)) else { return };
        self.dequeue(slot, now);
        self.arrived.retain(|&other| other != slot);
        self.waiting.strike_out(spot, self.records.remove(slot as usize).has_several_places);
        self.waiting.close_up();
    }

    /// The longest job like the one at `spot` that nothing holds.
    #[inline]
    pub(super) fn longest_unheld(&self, spot: Spot, now: Time) -> Option<Span> {
        let entry = &self.waiting[spot];
        match spot.is_loose() || !entry.is_conditional {
            true => (!self.is_held(entry, now)).then_some(Span::FOR_EVER),
            false => self.counters.longest_unheld(&self.classes.get(entry.class).claim),
        }
    }

    /// The next job of a walk that nothing holds. No hold may end during the walk.
    #[inline]
    pub(super) fn next_unheld(&self, walk: &mut Walk, now: Time) -> Option<Spot> {
        loop {
            let spot =
                walk.next(&self.waiting).filter(|&spot| !self.is_rest_held(&self.waiting[spot]))?;
            match self.longest_unheld(spot, now) {
                longest if longest >= Some(self.waiting[spot].duration) => return Some(spot),
                longest => walk.skip_longer(longest),
            }
        }
    }

    /// Goes through the jobs that have room and that nothing holds: each loose one, and the first of each line
    /// with the longest that such a job of that line can be. Gives whether `stops` did at one.
    #[inline]
    pub(super) fn any_with_room(
        &mut self,
        now: Time,
        mut stops: impl FnMut(Spot, Span) -> bool,
    ) -> bool {
        for (spot, entry) in self.waiting.loose() {
            if self.is_rest_held(entry) {
                break;
            }
            if self.classes.has_room(entry.need, &self.nodes)
                && !self.is_held(entry, now)
                && stops(spot, Span::FOR_EVER)
            {
                return true;
            }
        }
        for (head, mut needs) in self.waiting.heads() {
            if needs.any(|need| self.classes.has_room(need, &self.nodes))
                && let Some(longest) = self.longest_unheld(head, now)
                && let Some(first) = self.waiting.find_like(head, &(Span::ZERO..=longest))
                && stops(first, longest)
            {
                return true;
            }
        }
        false
    }

    #[inline]
    pub(super) fn is_deep(&self) -> bool {
        self.waiting.len() > if self.slurm.is_some() { DEEP_FOR_SLURM } else { DEEP }
    }

    /// Files the jobs of a deep queue in lines, where nothing but their kind and their duration tells them apart.
    /// Under an order that changes they must age, and have just been ranked at the time `ranked`.
    pub(super) fn file(&mut self, ranked: Option<Time>, now: Time) {
        let Self { waiting, records, classes, world, policies, .. } = self;
        let mut may_age = true;
        waiting.file(ranked.unwrap_or_default(), |entry| {
            let (record, class) = (&records[entry.slot as usize], classes.get(entry.class));
            let is_plain = !record.has_several_places
                && !entry.is_part
                && entry.seniority == entry.job
                && record.eligible <= now
                && class.reservation.is_none()
                && (record.duration == record.limit || !class.claim.counts_minutes())
                && (ranked.is_none() || may_age && record.accrues_from == entry.submit);
            is_plain.then_some(())?;
            let Some(as_of) = ranked else { return Some(Filing { kind: class.kind, aging: None }) };
            let job = record.view(world, classes, entry.class);
            let aging = policies.order.ask(|policy| policy.aging(job, as_of)).flatten();
            may_age = aging.is_some();
            Some(Filing { kind: class.kind, aging: Some((class.place.member, aging?)) })
        });
        self.unfiled = self.waiting.loose_count();
    }

    /// Whether the queue is deep, and its order lets jobs stand in lines.
    #[inline]
    pub(super) fn may_file(&self) -> bool {
        self.is_deep() && !self.order_preempts && !self.policies.backfill_order.is_filled()
    }

    /// Has the queue policy rank all waiting jobs anew. Gives whether their order changed.
    pub(super) fn rerank(&mut self, status: &Status) -> bool {
        let Self { waiting, records, classes, world, policies, .. } = self;
        let queued = |entry: &Entry| records[entry.slot as usize].view(world, classes, entry.class);
        let jobs: Vec<QueuedJob<'_>> = waiting.loose().map(|own| queued(own.1)).collect();
        let ranks = policies.order.rank_all(&jobs, status);
        waiting
            .rerank(&ranks, status.as_of, |entry| policies.order.aging(queued(entry), status.as_of))
    }

    /// Puts the first job of each partition that nothing holds first, and the others in the backfill order.
    pub(super) fn sort_for_backfill(&mut self, status: &Status) {
        let queued = |entry: &Entry| {
            self.records[entry.slot as usize].view(&self.world, &self.classes, entry.class)
        };
        let jobs: Vec<QueuedJob<'_>> = self.waiting.iter().map(queued).collect();
        let ranks = self.policies.backfill_order.rank_all(&jobs, status);
        let mut has_first = vec![false; self.classes.partitions().len()];
        let key = |(entry, rank): (&Entry, f64)| {
            let partition = self.classes.get(entry.class).place.partition.unwrap_or(0);
            let is_first = !has_first[partition] && !self.is_held(entry, status.as_of);
            has_first[partition] |= is_first;
            (!is_first).then_some(rank)
        };
        let keys = self.waiting.iter().zip(ranks).map(key).collect();
        self.waiting.sort_by(keys);
    }

    /// Puts the waiting jobs in their order.
    #[inline]
    pub(super) fn sort(&mut self) {
        self.waiting.put_preemptors_first(|class| self.classes.get(class).place.qos);
    }
}
