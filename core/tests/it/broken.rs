//! Policies with one bug each, which the conformance kit must catch and name.

use std::collections::{BTreeSet, HashMap};

use gridweave_core::conformance::{self, Failure, Flaw};
use gridweave_core::*;

use crate::support::{plugin, policy};

/// The first failure within 100 seeds, which must replay and be small.
fn catch(name: &str) -> Box<Failure> {
    catch_policy(&policy(name))
}

pub(crate) fn catch_policy(subject: &Policy) -> Box<Failure> {
    let partners =
        ["local", "random", "least-wait", "directory", "random-k", "central"].map(policy);
    let found = (1..=100).find_map(|seed| conformance::check(subject, &partners, seed).err());
    let failure = found.expect("the bug is found");
    assert!(failure.to_string().contains(&format!("`{}`", subject.name())), "{failure}");
    let world = failure.world();
    assert!(conformance::replay(&world, failure.policies(), failure.seed()).is_err());
    assert!(world.jobs().len() <= 6, "{}", failure.scenario());
    failure
}

pub(crate) fn kind(failure: &Failure) -> BreachKind {
    let Flaw::Breach(breach) = failure.flaw() else { panic!("{failure}") };
    breach.kind
}

plugin!(mutex, "grants-twice", GrantsTwice {});

impl MutexPolicy for GrantsTwice {
    type Message = ();
    type Timer = ();

    fn acquire(&mut self, cx: &mut MutexContext<Self>, job: Job) {
        cx.grant(job.id());
    }

    fn release(&mut self, _: &mut MutexContext<Self>, _: Job) {}
}

#[test]
fn a_lock_that_grants_twice_is_shrunk_to_two_jobs_on_one_site() {
    let failure = catch("grants-twice");
    assert_eq!(kind(&failure), BreachKind::Exclusion);
    insta::assert_snapshot!(format!("{failure}\n\n{}", failure.scenario()));
}

plugin!(mutex, "deadlocks", Deadlocks { taken: BTreeSet<LockId>, waiting: Vec<(JobId, Vec<LockId>)> });

enum Note {
    Want(JobId),
    Grant(JobId),
    Free(JobId),
}

/// A coordinator that lets a job keep some of its locks while it waits for the rest, newest first.
impl MutexPolicy for Deadlocks {
    type Message = Note;
    type Timer = ();

    fn acquire(&mut self, cx: &mut MutexContext<Self>, job: Job) {
        cx.send(SiteId::new(0), Note::Want(job.id()));
    }

    fn release(&mut self, cx: &mut MutexContext<Self>, job: Job) {
        cx.send(SiteId::new(0), Note::Free(job.id()));
    }

    fn on_message(&mut self, cx: &mut MutexContext<Self>, _: SiteId, note: Note) {
        match note {
            Note::Want(job) => self.waiting.insert(0, (job, cx.job(job).locks().to_vec())),
            Note::Grant(job) => return cx.grant(job),
            Note::Free(job) => self.taken.retain(|lock| !cx.job(job).locks().contains(lock)),
        }
        self.waiting.retain_mut(|(job, lacking)| {
            lacking.retain(|&lock| !self.taken.insert(lock));
            if lacking.is_empty() {
                cx.send(cx.job(*job).home(), Note::Grant(*job));
            }
            !lacking.is_empty()
        });
    }
}

#[test]
fn a_lock_that_deadlocks_is_caught() {
    assert_eq!(kind(&catch("deadlocks")), BreachKind::Stall);
}

plugin!(scheduler, "never-decides", NeverDecides {});

impl Scheduler for NeverDecides {
    type Message = ();
    type Timer = ();

    fn place(&mut self, _: &mut SchedulerContext<Self>, _: Job, _: &[Candidate]) -> Placement {
        Placement::Later(Span::from_mins(1))
    }
}

#[test]
fn a_scheduler_that_never_decides_is_caught_with_its_job() {
    let failure = catch("never-decides");
    assert_eq!(kind(&failure), BreachKind::Stall);
    assert!(failure.to_string().contains("never placed: job 1 at"), "{failure}");
}

plugin!(discovery, "echoes", Echoes {});

/// Answers each rumor with two.
impl Discovery for Echoes {
    type Message = ();
    type Timer = ();

    fn discover(&mut self, cx: &mut DiscoveryContext<Self>, query: Query) {
        cx.send(SiteId::new(0), ());
        cx.answer(query, []);
    }

    fn on_message(&mut self, cx: &mut DiscoveryContext<Self>, from: SiteId, (): ()) {
        cx.send(from, ());
        cx.send(from, ());
    }
}

#[test]
fn a_message_storm_is_caught() {
    assert_eq!(kind(&catch("echoes")), BreachKind::Storm);
}

plugin!(scheduler, "hashes", Hashes {});

impl Scheduler for Hashes {
    type Message = ();
    type Timer = ();

    fn place(&mut self, _: &mut SchedulerContext<Self>, _: Job, sites: &[Candidate]) -> Placement {
        let weights: HashMap<SiteId, f64> = sites.iter().map(|c| (c.site, c.weight)).collect();
        weights.keys().next().map_or(Placement::Here, |&site| Placement::Offer(site))
    }
}

#[test]
fn a_policy_that_iterates_a_hash_map_is_caught() {
    assert!(matches!(catch("hashes").flaw(), Flaw::Nondeterminism(_)));
}

plugin!(scheduler, "panics", Panics {});

impl Scheduler for Panics {
    type Message = ();
    type Timer = ();

    fn place(&mut self, _: &mut SchedulerContext<Self>, _: Job, sites: &[Candidate]) -> Placement {
        Placement::Offer(sites[0].site)
    }
}

#[test]
fn a_policy_that_panics_is_caught_with_its_message() {
    let failure = catch("panics");
    assert_eq!(kind(&failure), BreachKind::Panic);
    assert!(failure.to_string().contains("index out of bounds"), "{failure}");
}

#[test]
#[should_panic = "gridweave check failure.toml"]
fn the_assertion_prints_the_command_that_replays_a_failure() {
    conformance::assert_conforms(policy("panics"), 100);
}

/// Writes its parameter doubled, and reads it as it is.
#[derive(Clone, Default, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
struct Drifts {
    #[serde(serialize_with = "doubled")]
    size: u32,
}

fn doubled<S: serde::Serializer>(size: &u32, to: S) -> Result<S::Ok, S::Error> {
    to.serialize_u32(size * 2)
}

register!(discovery, "drifts", Drifts);

impl Discovery for Drifts {
    type Message = ();
    type Timer = ();

    fn discover(&mut self, cx: &mut DiscoveryContext<Self>, query: Query) {
        cx.answer(query, []);
    }
}

#[test]
fn parameters_that_do_not_survive_serde_are_caught() {
    let failure =
        conformance::check(&policy("drifts").with("size", 1).unwrap(), &[], 1).unwrap_err();
    assert!(matches!(failure.flaw(), Flaw::Serde(text) if text.contains("drifts")), "{failure}");
}
