//! Whom `buddy` chooses, and when.

use gridweave_buddy::plugins::Experiment;
use gridweave_buddy::{Method, Pool, Population, Selection};
use gridweave_core::{
    Candidate, Fault, Job, JobId, Outcome, Placement, Policies, Report, Role, Scheduler,
    SchedulerContext, Site, SiteId, Span, Time, WorldBuilder,
};
use serde_json::{Value, json};

use super::{buddy, chain, federation, hosts, job, policy, run, sites};

const DAY_S: u64 = 86_400;

/// Runs every job at home, and reports the candidates that it was shown.
#[derive(Clone, Default, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
struct Witness {
    #[serde(skip)]
    seen: Vec<(JobId, usize, SiteId)>,
}

gridweave_core::register!(scheduler, "witness", Witness);

impl Scheduler for Witness {
    type Message = ();
    type Timer = ();

    fn place(
        &mut self,
        _: &mut SchedulerContext<Self>,
        job: Job,
        sites: &[Candidate],
    ) -> Placement {
        self.seen.extend(sites.iter().enumerate().map(|(rank, one)| (job.id(), rank, one.site)));
        Placement::Here
    }

    fn report(&self, report: &mut Report) {
        for (job, rank, site) in &self.seen {
            report.sum(&format!("{} {rank}", job.index()), site.index() as f64);
        }
    }
}

/// The candidates of each job.
fn candidates(world: WorldBuilder, parameters: Value) -> Vec<Vec<usize>> {
    let witness = policy(Role::Scheduler, "witness", json!({}));
    let Outcome { metrics, records, .. } =
        run(&world.build().unwrap(), [witness, buddy(parameters)]);
    let seen = |job| {
        let sites = (0..).map_while(|rank| metrics.policy_metrics.get(&format!("{job} {rank}")));
        sites.map(|&site| site as usize).collect()
    };
    (0..records.len()).map(seen).collect()
}

/// The buddies that each site chooses on joining.
fn buddies(sites: Vec<Site>, parameters: Value) -> Vec<Vec<usize>> {
    let count = sites.len();
    let mut world = federation(sites);
    (0..count).for_each(|site| _ = world.job(job(site, 0, 1)));
    candidates(world, parameters)
}

fn computers(seed: u64) -> Vec<Site> {
    let mut experiment = Experiment::default();
    experiment.rate = 0.0;
    experiment.world(seed).unwrap().sites().to_vec()
}

fn builds(outcome: &Outcome) -> f64 {
    outcome.metrics.policy_metrics["buddy_builds"]
}

#[test]
fn sites_that_read_the_directory_choose_as_the_library_does() {
    for (method, name) in [(Method::Paper, "paper"), (Method::Balanced, "balanced")] {
        let pool = Pool::new(Population::even(5).computers(3)).unwrap();
        let assignment = pool.assign(Selection::new(method).count(3));
        let of = |owner| assignment.buddies(owner).iter().map(|host| host.index()).collect();
        let expected: Vec<Vec<usize>> = pool.ids().map(of).collect();
        assert_eq!(buddies(computers(3), json!({"method": name, "count": 3})), expected, "{name}");
    }
}

#[test]
fn random_buddies_are_distinct_and_of_the_owners_system() {
    let computers = computers(1);
    let chosen = buddies(computers.clone(), json!({"method": "random"}));
    for (owner, buddies) in computers.iter().zip(&chosen) {
        assert_ne!(buddies[0], buddies[1]);
        assert!(buddies.iter().all(|&host| computers[host].tags == owner.tags));
    }
    // Independent draws use 1 - 1/e of the hosts, which is 76 give or take 4.
    let used = (0..120).filter(|&host| chosen.iter().any(|buddies| buddies[0] == host)).count();
    assert!((64..=88).contains(&used), "{used}");
}

#[test]
fn other_tags_are_accepted_only_for_want_of_the_same() {
    let mut sites = sites([1; 4]);
    [0, 3].into_iter().for_each(|site| _ = sites[site].tags.insert("gpu".into()));
    for method in ["paper", "balanced", "random"] {
        let chosen = &buddies(sites.clone(), json!({"method": method}))[0];
        assert_eq!((chosen[0], chosen.len()), (3, 2), "{method}");
    }
}

#[test]
fn a_buddy_has_the_minimum_even_if_that_leaves_too_few() {
    for method in ["paper", "balanced", "random"] {
        let chosen =
            buddies(sites([10, 4, 5]), json!({"method": method, "minimum": {"cores": 0.5}}));
        assert_eq!(chosen[0], [2], "{method}");
    }
}

#[test]
fn weights_say_which_difference_matters() {
    let mut sites = sites([1, 2, 1]);
    sites[0].availability = vec![0.5; 24];
    sites[2].attributes.insert("memory".into(), 64.0);
    let first =
        |name: &str| buddies(sites.clone(), json!({"method": "paper", "weights": {name: 2}}))[0][0];
    assert_eq!((first("cores"), first("memory")), (2, 1));
}

#[test]
fn a_bad_parameter_is_named_with_its_cause() {
    let world = federation(sites([1, 1])).build().unwrap();
    for (parameters, cause) in [
        (
            json!({"weights": {"ram": 1}}),
            "`weights` names `ram`, but the sites have only cores, speed",
        ),
        (
            json!({"minimum": {"speed": -1}}),
            "`minimum` must be finite and 0 or more, but `speed` is -1",
        ),
        (json!({"period": 0}), "`period` must be at least 1s, not 0s"),
    ] {
        let policies = Policies::default().with(chain(json!({}))).with(buddy(parameters));
        let message = policies.check(&world).unwrap_err().to_string();
        assert!(message.ends_with(cause), "{message}");
    }
}

#[test]
fn joining_costs_four_messages_and_a_quiet_year_next_to_none() {
    let messages = |last_job_s| {
        let mut world = federation(sites([1; 10]));
        world.job(job(0, 0, 5)).job(job(0, last_job_s, 5));
        let outcome = run(&world.build().unwrap(), [chain(json!({})), buddy(json!({}))]);
        outcome.metrics.messages.discovery
    };
    // Each site publishes itself, reads the directory, and publishes its buddies.
    assert_eq!(messages(10), 40);
    assert!(messages(365 * DAY_S) <= 42);
}

/// Site 0, with one buddy, is busy for good and gets a short job each minute for an hour.
fn needy(sites: Vec<Site>) -> WorldBuilder {
    let mut world = federation(sites);
    world.job(job(0, 0, DAY_S));
    (1..=60).for_each(|minute| _ = world.job(job(0, minute * 60, 30)));
    world
}

fn run_needy(world: WorldBuilder, rebuild_below: f64) -> Outcome {
    let discovery = buddy(json!({"count": 1, "rebuild_below": rebuild_below}));
    run(&world.build().unwrap(), [chain(json!({"fallback": "reject"})), discovery])
}

#[test]
fn a_buddy_that_serves_well_is_kept() {
    let outcome = run_needy(needy(sites([1; 3])), 0.5);
    assert_eq!((&hosts(&outcome)[1..], builds(&outcome)), (&[1; 60][..], 3.0));
}

#[test]
fn a_buddy_that_is_always_busy_is_replaced_after_one_period() {
    let mut world = needy(sites([1; 3]));
    world.job(job(1, 0, DAY_S));
    assert_eq!(run_needy(world.clone(), 0.0).metrics.jobs.rejected, 60);
    assert_eq!(run_needy(world, 0.5).metrics.jobs.rejected, 15);
}

#[test]
fn a_buddy_that_lends_nothing_or_stays_down_is_replaced() {
    let mut free_riding = sites([1; 3]);
    free_riding[1].free_rider = true;
    let mut crashed = needy(sites([1; 3]));
    crashed.fault(Fault::crash(SiteId::new(1), Time::from_secs(1), Span::from_hours(48)));
    for world in [needy(free_riding), crashed] {
        assert_eq!(hosts(&run_needy(world, 0.5))[20..], [2; 41]);
    }
}

#[test]
fn a_site_builds_again_when_it_reconnects() {
    let (site, at, duration) = (SiteId::new(0), Time::from_secs(100), Span::from_secs(100));
    for fault in [Fault::crash(site, at, duration), Fault::partition([site], at, duration)] {
        let mut world = federation(sites([1; 5]));
        world.job(job(1, 0, 600)).fault(fault);
        let outcome = run(&world.build().unwrap(), [chain(json!({})), buddy(json!({}))]);
        assert_eq!(builds(&outcome), 6.0);
    }
}

/// Site 0's buddy after two weeks in which each site was busy for `length_s` from its own offset in
/// every `cycle_s`. A restart makes it choose again.
fn learned_buddy(offsets_s: [u64; 3], length_s: u64, cycle_s: u64, parameters: Value) -> usize {
    let mut world = federation(sites([1; 3]));
    for start_s in (0..14 * DAY_S).step_by(cycle_s as usize) {
        for (site, offset_s) in offsets_s.into_iter().enumerate() {
            world.job(job(site, start_s + offset_s, length_s));
        }
    }
    world.fault(Fault::crash(SiteId::new(0), Time::from_secs(14 * DAY_S), Span::from_secs(60)));
    world.job(job(0, 14 * DAY_S + 600, 1));
    candidates(world, parameters).last().unwrap()[0]
}

#[test]
fn with_no_profiles_a_site_learns_who_is_free_when_it_is_busy() {
    let (night, noon, shift) = (0, 12 * 3600, 8 * 3600);
    let paper = || json!({"method": "paper"});
    assert_eq!(learned_buddy([night, night, noon], shift, DAY_S, paper()), 2);
    assert_eq!(learned_buddy([night, noon, night], shift, DAY_S, paper()), 1);
}

#[test]
fn a_weekly_cycle_tells_monday_from_thursday() {
    let weekly = json!({"method": "paper", "cycle": "week"});
    assert_eq!(learned_buddy([0, 0, 3 * DAY_S], DAY_S, 7 * DAY_S, weekly), 2);
}

#[test]
fn a_site_that_builds_later_goes_where_there_is_room() {
    // At first 0 has 1, 1 has 0, 2 has 3 and 3 has 2. Only site 2 has room for site 3 again.
    let mut world = federation(sites([1; 4]));
    world.fault(Fault::crash(SiteId::new(3), Time::from_secs(10), Span::from_secs(10)));
    world.job(job(3, 0, 1)).job(job(3, 60, 1));
    assert_eq!(candidates(world, json!({"count": 1})), [[2], [2]]);
}
