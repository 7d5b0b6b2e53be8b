//! The reference that keeps the terms of sharing, and sees every queue at no cost.
//!
//! Jobs wait at home, where they keep their places. Whenever a site could start another's job at once, it
//! takes the one that saves the most waiting for each core-second, unless the move would cost that job more
//! than it is expected to wait. All sites read and write one board, which no real policy can, and messages
//! take no time. It sees through a site that overstates its offers, which gets no guests.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use gridweave_core::{
    Candidate, Cores, Job, JobId, Placement, Plugin, Policies, Policy, PolicyError, Reply, Role,
    Scheduler, SchedulerContext, Setup, SiteId, Span, Status, roles,
};

pub(crate) const NAME: &str = "omniscient";

/// Tells it from a user's scheduler of the same name.
const MARK: &str = "x-omniscient";

/// How many jobs of one width a site looks at.
const DEPTH: usize = 64;

pub(crate) fn policy() -> Result<Policy, PolicyError> {
    let build = |_: &_, setup: &mut Setup| {
        let board = Board { waiting: BTreeMap::new(), loads: setup.each_site(|_| None) };
        let board = Rc::new(RefCell::new(board));
        Ok(setup.each_site(|_| Omniscient { board: board.clone(), fresh: Vec::new() }))
    };
    // Saved runs are keyed by the program, of which this is a part.
    Plugin::new(NAME, "Sees every queue at no cost.")
        .mark("x-version", "")
        .mark(MARK, true)
        .build(roles::scheduler, build)
}

pub(super) fn is_among(policies: &Policies) -> bool {
    policies.get(Role::Scheduler).info().schema[MARK] == true
}

struct Board {
    /// The jobs that wait at home and may leave, by width and then by estimate. No set is empty.
    waiting: BTreeMap<Cores, BTreeSet<(Span, JobId)>>,
    /// Each site's load as its own jobs meet it and, unless it overstates its offers, as guests do.
    loads: Vec<Option<(Status, Option<Status>)>>,
}

impl Board {
    fn remove(&mut self, job: Job) {
        if let Some(jobs) = self.waiting.get_mut(&job.cores()) {
            jobs.remove(&(job.estimate(), job.id()));
            if jobs.is_empty() {
                self.waiting.remove(&job.cores());
            }
        }
    }

    /// Each site's load as guests meet it.
    fn hosts(&self) -> impl Iterator<Item = (SiteId, &Status)> {
        (0..)
            .map(SiteId::new)
            .zip(&self.loads)
            .filter_map(|(site, own)| Some((site, own.as_ref()?.1.as_ref()?)))
    }
}

struct Omniscient {
    board: Rc<RefCell<Board>>,
    /// The jobs that have come since the queue's last pass.
    fresh: Vec<JobId>,
}

enum Message {
    /// The board has a job that you may be able to start.
    Look,
    /// Send me this job. It also goes along with the offer.
    Take(JobId),
}

type Cx<'a> = SchedulerContext<'a, Omniscient>;

impl Omniscient {
    fn post_load(&self, cx: &mut Cx) {
        let for_guests = (!cx.overstates()).then(|| cx.advertised_status());
        self.board.borrow_mut().loads[cx.here().index()] = Some((cx.status(), for_guests));
    }

    /// Asks for the job that saves the most waiting for its work, of those that would start here at once.
    fn take_one(&self, cx: &mut Cx) {
        if cx.overstates() {
            return;
        }
        let (mut board, here, now) = (self.board.borrow_mut(), cx.here(), cx.now());
        let (status, roster) = (cx.advertised_status().without_queue(), cx.roster());
        let narrow =
            board.waiting.range(..=status.free).flat_map(|(_, jobs)| jobs.iter().take(DEPTH));
        let guests = narrow
            .map(|&(_, job)| cx.job(job))
            .filter(|&job| job.home() != here && status.starts_now(job, now));
        let mut jobs = Vec::from_iter(guests.filter_map(|job| {
            let (home, _) = board.loads[job.home().index()].as_ref()?;
            let (overhead, wait) = (roster.overhead(job, here), home.expected_wait(job, now));
            // Its own wait is saved, and each job behind it waits less by its work over the home's cores.
            let saved = wait.as_secs_f64() / job.work().max(1.0)
                + f64::from(home.queued_jobs) / f64::from(home.cores.0);
            (overhead.is_zero() || overhead < wait).then_some((saved, job))
        }));
        jobs.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.id().cmp(&b.1.id())));
        let suits = |&job: &Job| {
            cx.is_reachable(job.home()) && cx.lends_to(job.home()) && cx.starts_now(job)
        };
        if let Some(job) = jobs.into_iter().map(|(_, job)| job).find(suits) {
            board.remove(job);
            cx.send(job.home(), Message::Take(job.id()));
        }
    }

    /// Puts the new jobs that wait on the board. The sites that may have room look, the fastest first.
    fn post_jobs(&mut self, cx: &mut Cx) {
        let (mut board, mut narrowest) = (self.board.borrow_mut(), None::<Cores>);
        for job in self.fresh.drain(..).filter(|&job| cx.holds(job)).map(|job| cx.job(job)) {
            board.waiting.entry(job.cores()).or_default().insert((job.estimate(), job.id()));
            narrowest = Some(narrowest.map_or(job.cores(), |cores| cores.min(job.cores())));
        }
        let Some(narrowest) = narrowest else { return };
        let mut hosts: Vec<_> = board
            .hosts()
            .filter(|&(site, load)| site != cx.here() && load.free >= narrowest)
            .collect();
        hosts.sort_by(|(_, a), (_, b)| b.speed.total_cmp(&a.speed).then(b.free.cmp(&a.free)));
        hosts.into_iter().for_each(|(site, _)| cx.send(site, Message::Look));
    }
}

impl Scheduler for Omniscient {
    const USES_DISCOVERY: bool = false;
    type Message = Message;
    type Timer = ();

    fn on_job(&mut self, cx: &mut Cx, job: Job) -> Placement {
        self.place(cx, job, &[])
    }

    /// A job that does not fit at home queues where it is expected to wait least.
    fn place(&mut self, cx: &mut Cx, job: Job, _: &[Candidate]) -> Placement {
        if job.fits(cx.site()) {
            self.fresh.extend((job.is_movable() && job.home() == cx.here()).then_some(job.id()));
            return Placement::Here;
        }
        let board = self.board.borrow();
        let open = board.hosts().filter(|&(site, _)| {
            cx.roster().fits(job, site) && !cx.refused_by(job.id()).contains(&site)
        });
        let best = open.min_by_key(|(_, load)| load.expected_wait(job, cx.now()));
        best.map_or(Placement::Here, |(site, _)| Placement::Offer(site))
    }

    fn on_refused(&mut self, cx: &mut Cx, job: Job, _: &Reply) -> Placement {
        self.place(cx, job, &[])
    }

    fn admit(&mut self, cx: &mut Cx, job: Job, _: SiteId, terms: Option<Message>) -> bool {
        terms.is_none() || cx.starts_now(job)
    }

    fn on_start(&mut self, cx: &mut Cx) {
        self.post_load(cx);
    }

    fn on_started(&mut self, _: &mut Cx, job: Job) {
        self.board.borrow_mut().remove(job);
    }

    fn on_change(&mut self, cx: &mut Cx) {
        self.post_load(cx);
        self.post_jobs(cx);
        self.take_one(cx);
    }

    fn on_message(&mut self, cx: &mut Cx, from: SiteId, message: Message) {
        match message {
            Message::Look => self.take_one(cx),
            Message::Take(job) if cx.holds(job) => {
                cx.attach(job, Message::Take(job));
                cx.place(job, Placement::Offer(from));
            }
            Message::Take(_) => cx.send(from, Message::Look),
        }
    }
}
