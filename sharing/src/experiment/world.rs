//! The discrete-time simulation behind an experiment.

use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::{SliceRandom, index};
use rand::{RngExt, SeedableRng};

use super::ledger::Ledger;
use super::{Experiment, Member, Outcome, Population, Standing};
use crate::{Claim, Contribution, Lender, Organization, Strategy};

/// The size of a view at the start (section 4.1).
const FIRST_CONTACTS: usize = 10;
/// A round, in mean intervals between arrivals to demand (section 4.1).
const ARRIVALS_PER_ROUND: f64 = 10.0;
/// Steps last about one unit of time, and longer only where very rare demand would need more than
/// this many in a round.
const MAX_STEPS_PER_ROUND: f64 = 1000.0;

#[derive(Clone, Copy)]
enum Phase {
    Explore,
    Select,
    Both,
}

struct World<'a> {
    members: &'a [Member],
    rounds: u32,
    /// Steps taken so far.
    now: f64,
    rng: Xoshiro256PlusPlus,
    organizations: Vec<Organization<u32>>,
    lenders: Vec<Lender<u32>>,
    steps_per_round: usize,
    back_to_back: bool,
    in_demand: Vec<bool>,
    /// The chance of being in demand at the next step, if idle now and if in demand now.
    demand_chances: Vec<[f64; 2]>,
    ledger: Ledger,
    row_length: usize,
    /// Whether lenders look at their accounts, which must then be kept at every step.
    keeps_accounts: bool,
    /// Amounts are capacity × steps until the run ends.
    standings: Vec<Standing>,
}

impl<'a> World<'a> {
    fn new(experiment: &Experiment, population: &'a Population, seed: u64) -> Self {
        let members = population.members();
        let count = members.len();
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        // From one arrival to the next: a time in demand, 1/μ, and an idle time, 1/λ.
        let cycle = 1.0 + 1.0 / population.mean_utilization();
        let round = (ARRIVALS_PER_ROUND * cycle).min(f64::MAX);
        let steps = round.round().min(MAX_STEPS_PER_ROUND);
        let step = round / steps;

        let mut organizations: Vec<_> =
            (0..count as u32).map(|id| Organization::new(id, experiment.rules)).collect();
        for (own, organization) in organizations.iter_mut().enumerate() {
            let others = index::sample(&mut rng, count - 1, FIRST_CONTACTS.min(count - 1));
            let contacts: Vec<_> =
                others.iter().map(|i| (i + usize::from(i >= own)) as u32).collect();
            organization.learn(&contacts, &mut rng);
        }
        let lender = |member: &Member| {
            let lender = Lender::new(experiment.strategy);
            let Some(credit) = experiment.credit else { return lender };
            let limit = credit * member.capacity() / step;
            lender.with_credit_limit(limit).expect("credit and capacity were checked")
        };
        let row_length = experiment.rules.neighbors().min(count - 1);
        Self {
            members,
            rounds: experiment.rounds,
            now: 0.0,
            organizations,
            lenders: members.iter().map(lender).collect(),
            steps_per_round: steps as usize,
            back_to_back: experiment.back_to_back,
            in_demand: members.iter().map(|m| rng.random::<f64>() < time_in_demand(m)).collect(),
            demand_chances: members.iter().map(|member| demand_chances(member, step)).collect(),
            ledger: Ledger::new(count, row_length),
            row_length,
            keeps_accounts: experiment.credit.is_some()
                || experiment.strategy == Strategy::Proportional,
            standings: vec![Standing::default(); count],
            rng,
        }
    }

    fn run(mut self) -> Outcome {
        let timers = self.draw_timers();
        for _ in 0..self.rounds {
            for due in &timers {
                for &(own, phase) in due {
                    if matches!(phase, Phase::Select | Phase::Both) {
                        self.select(own);
                    }
                    if matches!(phase, Phase::Explore | Phase::Both) {
                        self.explore(own);
                    }
                }
                self.lend();
                self.advance_demand();
                self.now += 1.0;
            }
        }
        self.finish()
    }

    /// For each step of a round, whose timers fire. Each timer keeps its random place.
    fn draw_timers(&mut self) -> Vec<Vec<(usize, Phase)>> {
        let phases: &[Phase] =
            if self.back_to_back { &[Phase::Both] } else { &[Phase::Explore, Phase::Select] };
        let mut timers = vec![Vec::new(); self.steps_per_round];
        for own in 0..self.members.len() {
            for &phase in phases {
                timers[self.rng.random_range(0..self.steps_per_round)].push((own, phase));
            }
        }
        timers.iter_mut().for_each(|due| due.shuffle(&mut self.rng));
        timers
    }

    fn explore(&mut self, own: usize) {
        while let Some(peer) = self.organizations[own].explore(self.now, &mut self.rng) {
            self.ledger.open(own, peer);
            let peer = peer as usize;
            // What it lent before it was a neighbor does not count toward its rank.
            self.standings[own].consumed += self.ledger.take(peer, own as u32);
            let [inviter, invited] = (self.organizations.get_disjoint_mut([own, peer]))
                .expect("nobody is in their own view");
            if invited.on_invitation(inviter.id(), self.now, &mut self.rng) {
                self.ledger.open(peer, inviter.id());
            }
            inviter.learn(invited.view(), &mut self.rng);
        }
    }

    fn select(&mut self, own: usize) {
        for place in 0..self.organizations[own].neighbors().len() {
            self.book(self.organizations[own].neighbors()[place] as usize, own as u32);
        }
        for dropped in self.organizations[own].select(self.now, &mut self.rng) {
            self.book(own, dropped);
            self.ledger.close(own, dropped);
        }
    }

    /// Every idle organization divides its capacity for one step.
    fn lend(&mut self) {
        let mut places = vec![0; self.row_length];
        let mut claims = Vec::with_capacity(self.row_length);
        for (own, member) in self.members.iter().enumerate() {
            if self.in_demand[own] {
                continue;
            }
            let (neighbors, unbooked) = self.ledger.row(own);
            // Without a branch, which would be a coin toss in the innermost loop.
            let mut wanting = 0;
            for (place, &peer) in neighbors.iter().enumerate() {
                places[wanting] = place;
                wanting += usize::from(self.in_demand[peer as usize]);
            }
            claims.clear();
            claims
                .extend(places[..wanting].iter().map(|&place| Claim::unlimited(neighbors[place])));
            self.lenders[own].divide(member.capacity(), &mut claims);
            let standing = &mut self.standings[own];
            standing.offered += member.capacity();
            for (&place, claim) in places.iter().zip(&claims) {
                unbooked[place] += claim.share();
                standing.contributed += claim.share();
            }
            if self.keeps_accounts {
                for claim in claims.iter().filter(|claim| claim.share() > 0.0) {
                    self.lenders[own].gave(claim.peer(), claim.share());
                    self.lenders[claim.peer() as usize].received(own as u32, claim.share());
                }
            }
        }
    }

    /// Tells `borrower` what `lender` has lent it since the last time.
    fn book(&mut self, lender: usize, borrower: u32) {
        let amount = self.ledger.take(lender, borrower);
        self.standings[borrower as usize].consumed += amount;
        self.organizations[borrower as usize].record(lender as u32, Contribution::new(amount));
    }

    fn advance_demand(&mut self) {
        for (in_demand, chances) in self.in_demand.iter_mut().zip(&self.demand_chances) {
            *in_demand = self.rng.random::<f64>() < chances[usize::from(*in_demand)];
        }
    }

    fn finish(mut self) -> Outcome {
        for own in 0..self.members.len() {
            let (borrowers, unbooked) = self.ledger.row(own);
            for (&borrower, amount) in borrowers.iter().zip(unbooked) {
                self.standings[borrower as usize].consumed += *amount;
            }
        }
        for (standing, organization) in self.standings.iter_mut().zip(&self.organizations) {
            let lends_back =
                |&&peer: &&u32| self.organizations[peer as usize].lends_to(organization.id());
            standing.neighbors = organization.neighbors().len();
            standing.contributing_neighbors =
                organization.neighbors().iter().filter(lends_back).count();
            standing.offered /= self.now;
            standing.contributed /= self.now;
            standing.consumed /= self.now;
        }
        Outcome { standings: self.standings }
    }
}

/// λ/(λ + μ), with μ = 1.
fn time_in_demand(member: &Member) -> f64 {
    member.utilization() / (member.utilization() + 1.0)
}

/// The exact transition probabilities of the two-state chain over `step`, so that the length of a
/// step does not bias the time in demand.
fn demand_chances(member: &Member, step: f64) -> [f64; 2] {
    let remembered = libm::exp(-(member.utilization() + 1.0) * step);
    let afresh = time_in_demand(member) * (1.0 - remembered);
    [afresh, afresh + remembered]
}

impl Experiment {
    /// Runs the experiment. The same population and seed always give the same outcome.
    pub fn run(&self, population: &Population, seed: u64) -> Outcome {
        World::new(self, population, seed).run()
    }
}
