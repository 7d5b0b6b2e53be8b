//! One order of messages that deadlocks Maekawa's protocol as it was published.

use std::sync::Arc;

use gridweave_coterie::protocol::{Action, Message, Peer, Voting};
use gridweave_coterie::{Coterie, Error, LocalCoterie, ResourceGraph};

use crate::papers::Findings;

/// Nodes 0, 1 and 2 ask, in order of priority, for the votes of both 3 and 4.
const REQUESTERS: usize = 3;
const ARBITERS: [usize; 2] = [3, 4];
/// The order in which the requests arrive. At node 3, node 0 displaces node 1 from the head of the
/// line. If node 1 is not told, it keeps the vote of node 4, for which node 0 then waits.
const ARRIVALS: [(usize, usize); 6] = [(2, 3), (1, 4), (1, 3), (0, 3), (0, 4), (2, 4)];

pub(super) fn run(findings: &mut Findings) -> Result<(), Error> {
    let (original, messages) = replay(Peer::without_sanders_fix)?;
    let (fixed, _) = replay(|peer| peer)?;
    findings.claim(
        "Maekawa's protocol prevents deadlock",
        "stated, citing the protocol of 1985",
        format!(
            "with two arbiters it can fall silent after {messages} messages, with {original} of {REQUESTERS} requests served; Sanders's fix serves {fixed}"
        ),
        original == REQUESTERS,
    );
    Ok(())
}

/// Delivers messages until there are none, and counts the entries and the messages.
fn replay(version: fn(Peer) -> Peer) -> Result<(usize, usize), Error> {
    let graph = ResourceGraph::new([[0]]);
    let local = Arc::new(LocalCoterie::new(&graph, [Coterie::from_quorums([ARBITERS])?])?);
    let peer = |node| version(Peer::new(node, local.clone(), Voting::Single));
    let mut peers: Vec<_> = (0..REQUESTERS + ARBITERS.len()).map(peer).collect();
    for peer in &mut peers[..REQUESTERS] {
        peer.request(0)?;
    }
    let mut under_way: Vec<((usize, usize), Message)> = Vec::new();
    let (mut entries, mut delivered) = (0, 0);
    loop {
        for (node, peer) in peers.iter_mut().enumerate() {
            while let Some(action) = { peer.actions().next() } {
                match action {
                    Action::Send(to, message) => under_way.push(((node, to), message)),
                    Action::Enter(ticket) => {
                        entries += 1;
                        peer.release(ticket);
                    }
                }
            }
        }
        let is_next = |(link, _): &(_, _)| ARRIVALS.get(delivered).is_none_or(|next| next == link);
        let Some(next) = under_way.iter().position(is_next) else {
            return Ok((entries, delivered));
        };
        let ((from, to), message) = under_way.remove(next);
        peers[to].receive(from, message)?;
        delivered += 1;
    }
}
