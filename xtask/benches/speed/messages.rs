//! Tokens that hop among 1,000 sites: through the public traits, on simcore, and in a bare loop.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::rc::Rc;

use gridweave_core::{
    Candidate, Job, JobSpec, Network, Options, Placement, Policies, Report, Scheduler,
    SchedulerContext, Site, SiteId, Span, Time, World, register, simulate,
};
use serde::{Deserialize, Serialize};
use simcore::{Event, EventHandler, Id, Simulation, SimulationContext, cast};

use crate::measure::{Result, call};

const SITES: usize = 1000;
const HOPS: u32 = 5000;
const LATENCY_MS: u64 = 20;

/// Each site starts one. Its route depends on itself alone, so every model gives the same tallies.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
struct Token {
    state: u32,
    hops: u32,
}

impl Token {
    fn new(site: usize) -> Self {
        Self { state: site as u32, hops: 0 }
    }

    /// Where it goes from `here`, unless its route has ended.
    fn hop(self, here: usize) -> Option<(usize, Self)> {
        let state = self.state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        let to = (here + 1 + (state >> 8) as usize % (SITES - 1)) % SITES;
        (self.hops < HOPS).then_some((to, Self { state, hops: self.hops + 1 }))
    }
}

/// The answer: each site's count of tokens received, squared and summed.
fn checksum(received: impl Iterator<Item = u32>) -> f64 {
    received.map(|count| f64::from(count).powi(2)).sum()
}

#[derive(Clone, Default, Serialize, Deserialize, schemars::JsonSchema)]
struct Relay {
    #[serde(skip)]
    received: u32,
}

register!(scheduler, "relay", Relay);

fn forward(cx: &mut SchedulerContext<Relay>, token: Token) {
    if let Some((to, token)) = token.hop(cx.here().index()) {
        cx.send(SiteId::new(to), token);
    }
}

impl Scheduler for Relay {
    type Message = Token;
    type Timer = ();
    const USES_DISCOVERY: bool = false;

    fn place(&mut self, _: &mut SchedulerContext<Self>, _: Job, _: &[Candidate]) -> Placement {
        Placement::Here
    }

    fn on_start(&mut self, cx: &mut SchedulerContext<Self>) {
        forward(cx, Token::new(cx.here().index()));
    }

    fn on_message(&mut self, cx: &mut SchedulerContext<Self>, _: SiteId, token: Token) {
        self.received += 1;
        forward(cx, token);
    }

    fn report(&self, report: &mut Report) {
        report.sum("checksum", checksum([self.received].into_iter()));
    }
}

fn on_gridweave(jitter_ms: u64) -> Result<f64> {
    let mut network = Network::with_latency(Span::from_millis(LATENCY_MS));
    network.jitter = Span::from_millis(jitter_ms);
    let mut world = World::builder();
    for index in 0..SITES {
        world.site(Site::new(index.to_string(), 1));
    }
    // A run lasts as long as its jobs.
    world.network(network).job(JobSpec::new(SiteId::new(0), Time::ZERO, Span::from_hours(1), 1));
    let policies = Policies::named("relay", "directory", "central")?;
    Ok(
        simulate(&world.build()?, &policies, &Options::default())?.metrics.policy_metrics["checksum"],
    )
}

#[derive(Clone, Copy)]
enum Sending {
    Plain,
    /// Bypasses simcore's heap, and is allowed only if all events of a model come in order of time.
    Ordered,
    Jittered,
}

struct Actor {
    received: u32,
    sending: Sending,
    ctx: SimulationContext,
}

impl Actor {
    fn forward(&self, token: Token) {
        let Some((to, token)) = token.hop(self.ctx.id() as usize) else { return };
        let latency = LATENCY_MS as f64;
        match self.sending {
            Sending::Plain => self.ctx.emit(token, to as Id, latency),
            Sending::Ordered => self.ctx.emit_ordered(token, to as Id, latency),
            Sending::Jittered => self.ctx.emit(token, to as Id, latency * (1.0 + self.ctx.rand())),
        };
    }
}

impl EventHandler for Actor {
    fn on(&mut self, event: Event) {
        cast!(match event.data {
            Token { state, hops } => {
                self.received += 1;
                self.forward(Token { state, hops });
            }
        })
    }
}

fn on_simcore(sending: Sending) -> Result<f64> {
    let mut simulation = Simulation::new(1);
    let mut actors = Vec::new();
    for index in 0..SITES {
        let ctx = simulation.create_context(index.to_string());
        let actor = Rc::new(RefCell::new(Actor { received: 0, sending, ctx }));
        simulation.add_handler(index.to_string(), actor.clone());
        actor.borrow().forward(Token::new(index));
        actors.push(actor);
    }
    simulation.step_until_no_events();
    Ok(checksum(actors.iter().map(|actor| actor.borrow().received)))
}

fn on_a_bare_heap() -> Result<f64> {
    let hop =
        |now: u64, sequence: u64, (to, token)| Reverse((now + LATENCY_MS, sequence, to, token));
    let first = |site| Some(hop(0, site as u64, Token::new(site).hop(site)?));
    let mut heap: BinaryHeap<_> = (0..SITES).filter_map(first).collect();
    let (mut received, mut sequence) = (vec![0; SITES], SITES as u64);
    while let Some(Reverse((now, _, here, token))) = heap.pop() {
        received[here] += 1;
        sequence += 1;
        heap.extend(token.hop(here).map(|next| hop(now, sequence, next)));
    }
    Ok(checksum(received.into_iter()))
}

pub(crate) fn run() -> Result {
    let models: [fn() -> Result<f64>; 6] = [
        on_a_bare_heap,
        || on_gridweave(0),
        || on_simcore(Sending::Plain),
        || on_simcore(Sending::Ordered),
        || on_gridweave(LATENCY_MS),
        || on_simcore(Sending::Jittered),
    ];
    let expected = on_a_bare_heap()?;
    let mut rates = [0.0_f64; 6];
    for _ in 0..5 {
        for (model, rate) in models.iter().zip(&mut rates) {
            let (answer, seconds) = call(model);
            if answer? != expected {
                return Err("the models delivered different messages".into());
            }
            *rate = rate.max(SITES as f64 * f64::from(HOPS) / seconds / 1e6);
        }
    }
    let [bare, ours, plain, ordered, ours_jittered, jittered] = rates;
    println!("  a bare heap loop: {bare:.1} million a second");
    for (case, ours, peer) in [
        ("one latency, simcore's emit", ours, plain),
        ("one latency, simcore's emit_ordered", ours, ordered),
        ("jitter, which only we keep in order", ours_jittered, jittered),
    ] {
        println!(
            "  {case}: {ours:.1} million, simcore {peer:.1}: {:.1} times as fast",
            ours / peer
        );
    }
    Ok(())
}
