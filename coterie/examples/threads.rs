//! Five philosophers on real threads, who share their forks through Maekawa's protocol.
//!
//! Each thread has one [`Peer`], and crossbeam channels are the network. A fork is a mutex that is
//! only ever tried, so a breach of exclusion would stop the program.

use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use crossbeam::channel::{Receiver, Sender, unbounded};
use gridweave_coterie::protocol::{Action, Message, Peer, Ticket, Voting};
use gridweave_coterie::{Error, Family, LocalCoterie, ResourceGraph};

const SEATS: usize = 5;
const MEALS: usize = 100;

/// What a peer's thread waits for.
enum Event {
    Message(usize, Message),
    /// Take the seat's forks, and answer on this channel.
    Hungry(Sender<Ticket>),
    Sated(Ticket),
    Stop,
}

fn main() -> Result<(), Error> {
    let graph =
        ResourceGraph::from_conflicts(SEATS, (0..SEATS).map(|seat| (seat, (seat + 1) % SEATS)))?;
    let local = Arc::new(LocalCoterie::nondominated(&graph, Family::Majority));
    let forks = [(); SEATS].map(|()| Mutex::new(0));
    let (mailboxes, inboxes): (Vec<_>, Vec<_>) = (0..SEATS).map(|_| unbounded()).unzip();

    let messages = thread::scope(|scope| {
        let (mut peers, mut diners) = (Vec::new(), Vec::new());
        for seat in 0..SEATS {
            let peer = Peer::new(seat, local.clone(), Voting::PerResource).with_roll_call();
            let (inbox, mailboxes) = (&inboxes[seat], &mailboxes);
            let own_forks: Vec<_> =
                graph.resources_of(seat).iter().map(|&fork| &forks[fork]).collect();
            peers.push(scope.spawn(move || serve(seat, peer, inbox, mailboxes)));
            diners.push(scope.spawn(move || dine(&mailboxes[seat], &own_forks)));
        }
        let failures = diners.into_iter().filter_map(|diner| diner.join().err()).count();
        mailboxes.iter().for_each(|mailbox| post(mailbox, Event::Stop));
        assert_eq!(failures, 0);
        peers
            .into_iter()
            .map(|peer| peer.join().expect("a peer does not panic"))
            .sum::<Result<usize, _>>()
    })?;

    assert_eq!(forks.map(|fork| fork.into_inner().ok()), [Some(2 * MEALS); SEATS]);
    println!("{} meals took {messages} messages, and no fork was in two hands.", SEATS * MEALS);
    Ok(())
}

/// Runs one node's peer until it is stopped, and counts the messages that it sends.
fn serve(
    node: usize,
    mut peer: Peer,
    inbox: &Receiver<Event>,
    mailboxes: &[Sender<Event>],
) -> Result<usize, Error> {
    let mut waiting = std::collections::BTreeMap::new();
    let mut sent = 0;
    for event in inbox {
        match event {
            Event::Message(from, message) => peer.receive(from, message)?,
            Event::Hungry(answer) => drop(waiting.insert(peer.request(node)?, answer)),
            Event::Sated(ticket) => peer.release(ticket),
            Event::Stop => break,
        }
        // A node that may restart would save `peer.state()` here.
        for action in peer.actions() {
            match action {
                Action::Send(to, message) => {
                    sent += 1;
                    post(&mailboxes[to], Event::Message(node, message));
                }
                Action::Enter(ticket) => {
                    post(&waiting.remove(&ticket).expect("it was requested here"), ticket);
                }
            }
        }
    }
    Ok(sent)
}

fn dine(peer: &Sender<Event>, forks: &[&Mutex<usize>]) {
    let (answer, granted) = unbounded();
    for _ in 0..MEALS {
        post(peer, Event::Hungry(answer.clone()));
        let ticket = granted.recv().expect("the channel is open");
        let mut held: Vec<_> =
            forks.iter().map(|fork| fork.try_lock().expect("the fork is free")).collect();
        held.iter_mut().for_each(|uses| **uses += 1);
        thread::sleep(Duration::from_micros(100));
        drop(held);
        post(peer, Event::Sated(ticket));
    }
}

fn post<T>(channel: &Sender<T>, value: T) {
    channel.send(value).expect("a receiver outlives its senders");
}

#[test]
fn every_philosopher_eats_every_meal() -> Result<(), Error> {
    main()
}
