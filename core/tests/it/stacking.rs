//! Filters, chains of discovery policies, wrapped schedulers and traces. Sites are one second apart.

use gridweave_core::*;

use crate::support::*;

plugin!(filter, "never-to-b", NeverToB {});

impl Filter for NeverToB {
    fn offers_to(&self, _: Job, host: SiteId, _: Time) -> bool {
        host != B
    }
}

plugin!(filter, "not-from-a", NotFromA {});

impl Filter for NotFromA {
    fn admits(&self, home: SiteId, _: Time) -> bool {
        home != A
    }
}

/// Sites `a` and `c` are overloaded in turn, and `b` has no jobs.
fn overloaded_in_turn() -> World {
    let mut world = sites(&[2, 4, 4]);
    for nth in 0..12 {
        world.job(job(A, nth, 3000, 2)).job(job(C, 100_000 + nth, 3000, 2));
    }
    world.build().unwrap()
}

/// Each home and host between which a job moved.
fn moves(world: &World, policies: &Policies) -> Vec<(SiteId, SiteId)> {
    let outcome = simulate(world, policies, &recording(1)).unwrap();
    assert_eq!(outcome.metrics.jobs.completed, 24);
    let pairs = outcome.records.iter().map(|record| (world.job(record.job).home(), record.site));
    Vec::from_iter(std::collections::BTreeSet::from_iter(pairs.filter(|(home, host)| home != host)))
}

#[test]
fn each_filter_has_its_say_under_every_scheduler() {
    let world = overloaded_in_turn();
    let shipped = catalog().unwrap().iter().filter(|info| {
        info.role == Role::Scheduler
            && (info.is_baseline() || info.deployment().is_some())
            && info.name != "local"
    });
    for name in shipped.map(|info| info.name).chain(["standing-requests", "weave"]) {
        let filtered = |names: &[&str]| {
            let mut policies = policies(&[name]);
            policies.set_all(names.iter().map(|name| Policy::new(Role::Filter, name).unwrap()));
            moves(&world, &policies)
        };
        assert!(filtered(&[]).contains(&(A, B)), "{name}");
        assert!(filtered(&["never-to-b"]).iter().all(|&(_, host)| host != B), "{name}");
        assert!(filtered(&["not-from-a"]).iter().all(|&(home, _)| home != A), "{name}");
        assert!(
            filtered(&["never-to-b", "not-from-a"]).iter().all(|&pair| pair == (C, A)),
            "{name}"
        );
    }
}

plugin!(discovery, "only-b-for-a", OnlyBForA {});

impl Discovery for OnlyBForA {
    type Message = ();
    type Timer = ();

    fn discover(&mut self, cx: &mut DiscoveryContext<Self>, query: Query) {
        cx.answer(query, (cx.here() == A).then(|| Candidate::new(B)));
    }
}

#[test]
fn the_second_discovery_policy_is_asked_only_when_the_first_finds_nobody() {
    let (world, mut policies) = (overloaded_in_turn(), policies(&["least-wait", "only-b-for-a"]));
    assert_eq!(moves(&world, &policies), [(A, B)]);
    policies.set_all(["only-b-for-a", "directory"].map(policy));
    assert_eq!(moves(&world, &policies), [(A, B), (C, A), (C, B)]);
}

/// As `least-wait`, but site `c` keeps its jobs.
struct Homely;

impl Scheduler for Homely {
    type Message = ();
    type Timer = ();

    fn place(&mut self, cx: &mut SchedulerContext<Self>, _: Job, _: &[Candidate]) -> Placement {
        if cx.here() == C { Placement::Here } else { cx.delegate() }
    }
}

#[test]
fn a_wrapper_overrides_one_decision_and_leaves_the_rest() {
    let wrap = |_: &_, setup: &mut Setup| {
        setup.wrap(policy("least-wait"));
        Ok(setup.each_site(|_| Homely))
    };
    let homely = Plugin::new("homely", "Wraps another.").build(roles::scheduler, wrap).unwrap();
    let world = overloaded_in_turn();
    let [own, wrapped] = [homely, policy("least-wait")].map(|own| {
        starts(&simulate(&world, &Policies::default().with(own), &recording(1)).unwrap())
    });
    assert_eq!(own[..12], wrapped[..12]);
    assert!(own[12..].iter().all(|&(site, _)| site == C) && own != wrapped);
}

/// Keeps a job unless the scheduler that it wraps would offer it to site `c`.
struct Veto;

impl Scheduler for Veto {
    type Message = ();
    type Timer = ();

    fn place(&mut self, cx: &mut SchedulerContext<Self>, _: Job, _: &[Candidate]) -> Placement {
        Some(cx.delegate()).filter(|&own| own == Placement::Offer(C)).unwrap_or(Placement::Here)
    }
}

#[test]
fn a_wrapper_sees_what_the_wrapped_scheduler_decided_and_may_overrule_it() {
    let wrap = |_: &_, setup: &mut Setup| {
        setup.wrap(policy("least-wait"));
        Ok(setup.each_site(|_| Veto))
    };
    let veto = Plugin::new("veto", "Wraps another.").build(roles::scheduler, wrap).unwrap();
    let moves = moves(&overloaded_in_turn(), &Policies::default().with(veto));
    assert!(!moves.is_empty() && moves.iter().all(|&(_, host)| host == C), "{moves:?}");
}

#[test]
fn a_trace_holds_every_counted_message_of_its_window() {
    let world = overloaded_in_turn();
    let traced = |from_s, until| {
        let mut options = Options::seeded(1);
        options.trace = Some((Time::from_secs(from_s), until));
        simulate(&world, &policies(&["least-wait"]), &options).unwrap()
    };
    let (whole, part) = (traced(0, Time::NEVER), traced(5, Time::from_secs(8)));
    assert_eq!(whole.trace.len() as u64, whole.metrics.messages.total);
    let within = whole.trace.iter().filter(|event| (5.0..8.0).contains(&event.at.as_secs_f64()));
    assert!(!part.trace.is_empty() && part.trace.iter().eq(within));
}

plugin!(priority, "newest-first", NewestFirst {});

impl QueuePolicy for NewestFirst {
    fn rank(&mut self, job: QueuedJob, _: Time) -> f64 {
        -job.submit().as_secs_f64()
    }
}

#[test]
fn the_kit_finds_starvation_under_a_steady_load() {
    let order = priority("newest-first");
    let failure = (1..=30).find_map(|seed| conformance::check(&order, &[], seed).err());
    assert!(failure.unwrap().to_string().contains("starve"));
}
