//! A policy knows only its site: those that know more are caught, and what messages carry is counted.

use gridweave_core::*;

use crate::broken::{catch_policy, kind};
use crate::support::{A, job, policy, run, sites};

type Deed = fn(&mut SchedulerContext<Acts>, Job);

/// Keeps each job at home, after doing something.
struct Acts(Deed);

impl Scheduler for Acts {
    type Message = ();
    type Timer = ();
    const USES_DISCOVERY: bool = false;

    fn place(&mut self, cx: &mut SchedulerContext<Self>, job: Job, _: &[Candidate]) -> Placement {
        self.0(cx, job);
        Placement::Here
    }
}

fn acting(name: &str, deed: Deed) -> Policy {
    Plugin::new(name, "")
        .build(roles::scheduler, move |_, setup| Ok(setup.each_site(|_| Acts(deed))))
        .unwrap()
}

fn before(job: Job) -> JobId {
    JobId::new(job.id().index().saturating_sub(1))
}

#[test]
fn using_a_job_of_another_site_is_reported_with_the_call() {
    let deeds: [(&str, Deed); 5] = [
        ("job", |cx, job| _ = cx.job(before(job))),
        ("refused_by", |cx, job| _ = cx.refused_by(before(job))),
        ("can_widen", |cx, job| _ = cx.can_widen(before(job))),
        ("attach", |cx, job| cx.attach(before(job), ())),
        ("charge", |cx, job| cx.charge(before(job), 1.0)),
    ];
    for (call, deed) in deeds {
        let name = format!("calls-{call}");
        let failure = catch_policy(&acting(&name, deed));
        assert_eq!(kind(&failure), BreachKind::Trespass);
        assert!(failure.to_string().contains(&format!("called `{call}`")), "{failure}");
    }
}

/// Offers every job to one site.
struct SendsTo(SiteId);

impl Scheduler for SendsTo {
    type Message = ();
    type Timer = ();
    const USES_DISCOVERY: bool = false;

    fn place(&mut self, _: &mut SchedulerContext<Self>, _: Job, _: &[Candidate]) -> Placement {
        Placement::Offer(self.0)
    }
}

#[test]
fn a_factory_may_read_each_sites_own_price_and_no_other() {
    let cheapest = Plugin::new("knows-prices", "").build(roles::scheduler, |_, setup| {
        let price = |site: &SiteId| setup.sites()[site.index()].price;
        let cheapest = setup.roster().sites().min_by(|a, b| price(a).total_cmp(&price(b)));
        Ok(setup.each_site(|_| SendsTo(cheapest.unwrap())))
    });
    let own = Plugin::new("knows-its-price", "").build(roles::scheduler, |_, setup| {
        let is_dear = |site: SiteId| setup.sites()[site.index()].price > 0.5;
        Ok(setup.each_site(|site| SendsTo(if is_dear(site) { A } else { site })))
    });
    assert_eq!(kind(&catch_policy(&cheapest.unwrap())), BreachKind::Trespass);
    conformance::assert_conforms(own.unwrap(), 100);
}

#[test]
fn only_a_mutex_policy_may_read_the_future_requests_for_locks() {
    let foresees = Plugin::new("foresees", "").build(roles::scheduler, |_, setup| {
        setup.lock_requests();
        Ok(setup.each_site(SendsTo))
    });
    assert_eq!(kind(&catch_policy(&foresees.unwrap())), BreachKind::Trespass);
}

#[test]
fn an_answer_of_the_directory_counts_an_entry_for_each_site() {
    let mut world = sites(&[1; 10]);
    world.job(job(A, 0, 10, 1));
    let messages = run(&world, &["round-robin"]).metrics.messages;
    assert_eq!(messages.entries, messages.total + 9);
}

#[test]
fn a_policy_of_run_time_is_only_in_the_catalog_that_it_is_added_to_and_takes_no_linked_name() {
    let (linked, [first, second]) =
        (catalog().unwrap(), [(); 2].map(|()| acting("twice", |_, _| {})));
    assert_ne!(first, second);
    for own in [first, second] {
        assert_eq!(linked.with(&own).unwrap().policy(Role::Scheduler, "twice").unwrap(), own);
    }
    assert!(Policy::new(Role::Scheduler, "twice").is_err());
    let taken = linked.with(&acting("local", |_, _| {}));
    assert!(taken.unwrap_err().to_string().contains("by both gridweave-core and run time"));
}

#[test]
fn our_own_policy_is_no_baseline() {
    assert!(policy("least-wait").info().is_baseline());
    assert!(!policy("standing-requests").info().is_baseline());
}
