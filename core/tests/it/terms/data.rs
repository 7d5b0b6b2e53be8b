//! Inputs on links of limited bandwidth.

use gridweave_core::*;

use super::{asking, federation, push_all};
use crate::support::{A, B, C, crash, job, run, starts};

/// Three sites whose links move 100 bytes a second, but for that between b and c.
fn linked(cores: u32) -> WorldBuilder {
    let mut network = Network::with_latency(Span::ZERO);
    network.bandwidth = Some(Bytes(100));
    network.set_bandwidth(B, C, Bytes(10));
    let mut world = federation(&[cores; 3], |_, _| {});
    world.network(network);
    world
}

fn with_input(home: SiteId, submit: u64, bytes: u64) -> JobSpec<'static> {
    asking(job(home, submit, 1000, 2), |request| request.data = Bytes(bytes))
}

#[test]
fn transfers_share_their_own_link_equally_and_are_part_of_the_wait() {
    let mut world = linked(8);
    // The first has 600 bytes left at 4 s. The second takes 4 s at half the rate, and leaves it 400.
    world.job(with_input(A, 0, 1000)).job(with_input(C, 0, 70)).job(with_input(B, 0, 1000));
    world.job(with_input(A, 4, 200));
    let outcome = push_all(&world);
    assert_eq!(starts(&outcome), [12.0, 7.0, 0.0, 8.0].map(|start| (B, start)));
    assert_eq!(outcome.records[3].transfer_wait, Span::from_secs(4));
    let transfers = outcome.metrics.transfers.unwrap();
    assert_eq!((transfers.count, transfers.bytes, transfers.total_s), (3, 1270.0, 23.0));
    assert_eq!(outcome.metrics.wait_s.mean, 23.0 / 4.0);
}

#[test]
fn a_transfer_pauses_while_its_link_is_broken() {
    let partition = Fault::partition([A], Time::from_secs(3), Span::from_secs(20));
    for fault in [crash(A, 3, 20), crash(B, 3, 20), partition] {
        let mut world = linked(8);
        world.job(with_input(A, 0, 1000)).fault(fault);
        // The link is back 5 s after the fault ends.
        assert_eq!(starts(&push_all(&world)), [(B, 10.0 + 25.0)]);
    }
}

#[test]
fn a_job_that_returns_to_its_last_host_finds_its_input_there() {
    let mut world = federation(&[2, 2], |_, site| site.sharing.reclaim_after = Some(Span::ZERO));
    let mut network = Network::with_latency(Span::ZERO);
    network.bandwidth = Some(Bytes(100));
    world.network(network).job(with_input(A, 0, 1000)).job(job(B, 50, 1, 2));
    assert_eq!(starts(&push_all(&world)), [(B, 51.0), (B, 50.0)]);
}

#[test]
fn schedulers_move_a_job_only_if_its_input_takes_less_than_its_wait() {
    for name in ["least-wait", "two-choices", "work-stealing", "standing-requests"] {
        let stays = |bytes| {
            let mut world = linked(2);
            world.job(job(A, 0, 1000, 2)).job(with_input(A, 1, bytes));
            run(&world, &[name]).records[1].site == A
        };
        assert_eq!([1000, 500_000].map(stays), [false, true], "{name}");
    }
}
