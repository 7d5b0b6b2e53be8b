//! The five schedulers under terms of sharing.

use gridweave_core::{Fault, JobSpec, SiteId, Span, Terms, Time, World, WorldBuilder};
use gridweave_pricing::Scheme;
use serde_json::json;

use super::{hosted, run, scheduler, site};

/// A dear home of 8 cores and a cheap host of 64, on the same terms. A job for one core and an hour comes
/// to the home every `gap_s`.
fn pair(gap_s: u64, change: impl Fn(&mut Terms)) -> WorldBuilder {
    let mut world = World::builder();
    for mut site in [site("home", 8, 2.0), site("host", 64, 1.0)] {
        change(&mut site.sharing);
        world.site(site);
    }
    for nth in 0..400 {
        world.job(JobSpec::new(
            SiteId::new(0),
            Time::from_secs(gap_s * nth),
            Span::from_hours(1),
            1,
        ));
    }
    world
}

#[test]
fn the_game_over_the_lent_cores_sends_a_host_what_they_can_do() {
    // The load is 8 cores, and the host lends 4. It can run 200 jobs in the time that they come in.
    let world = pair(450, |terms| terms.lend_at_most = 4.0 / 64.0).build().unwrap();
    let sent = |within_terms| {
        let parameters = json!({"offers": 0, "within_terms": within_terms, "drain": "0s"});
        hosted(&run(&world, &scheduler("nash", parameters), 1))[1]
    };
    assert!(
        (100..200).contains(&sent(true)) && sent(false) > 350,
        "{} {}",
        sent(true),
        sent(false)
    );
}

#[test]
fn a_job_that_can_start_at_home_joins_no_queue() {
    let world = pair(600, |terms| terms.lend_at_most = 1.0 / 64.0).build().unwrap();
    for scheme in Scheme::ALL {
        let metrics = run(&world, &scheduler(scheme.name(), json!({})), 1).metrics;
        assert!(metrics.wait_s.max < 2.0, "{scheme}: {}", metrics.wait_s.max);
    }
}

#[test]
fn pinned_jobs_start_no_solve() {
    let world = pair(600, |terms| terms.movable = 0.0).build().unwrap();
    let metrics = run(&world, &scheduler("nash", json!({})), 1).metrics;
    assert_eq!((metrics.messages.scheduler, metrics.wait_s.max), (0, 0.0));
}

#[test]
fn a_host_that_takes_a_job_and_claims_to_be_idle_gets_no_more() {
    let mut world = pair(600, |_| {});
    world.fault(Fault::dishonest(SiteId::new(1), true, 0.0));
    assert_eq!(hosted(&run(&world.build().unwrap(), &scheduler("nash", json!({})), 1))[1], 1);
}
