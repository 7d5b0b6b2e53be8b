//! One site's instance of `buddy`: when it publishes, when it builds, and what it answers.

use std::cell::OnceCell;
use std::rc::Rc;

use gridweave_core::{
    Candidate, Directory, Discovery, DiscoveryContext, Job, Query, Reply, Report, Site, SiteId,
    Time, Verdict,
};

use super::builder::{Builder, Misgivings};
use super::founding::Founding;
use super::load::Load;
use super::parameters::Rules;
use super::record::Record;
use super::wider;
use crate::Method;
use crate::availability::{DAY_HOURS, to_utc};

/// Buddies are judged on at least this many tries.
const LEAST_TRIES: u32 = 4;

pub(super) struct Finder {
    rules: Rc<Rules>,
    /// All sites share it, so that it is worked out once.
    founding: Rc<OnceCell<Founding>>,
    kind: u32,
    attributes: Vec<f64>,
    /// In UTC, as last published.
    availability: Vec<f64>,
    /// None if the scenario gives the site's availability.
    load: Option<Load>,
    buddies: Vec<SiteId>,
    /// The queries that await new buddies. None while the site has some.
    early: Option<Vec<Query>>,
    trial: Trial,
    built_at: Time,
    misgivings: Misgivings,
    /// Whether the site has restarted or lost all its buddies since a link last came back.
    is_cut_off: bool,
    builds: u64,
}

/// How the buddies have served since they were last judged.
#[derive(Default)]
struct Trial {
    tries: u32,
    available: u32,
    ends: Time,
}

impl Finder {
    pub(super) fn new(
        rules: Rc<Rules>,
        founding: Rc<OnceCell<Founding>>,
        site: &Site,
        kind: u32,
        attributes: Vec<f64>,
    ) -> Self {
        let (availability, load) = match &site.availability[..] {
            [] => (vec![1.0; DAY_HOURS], Some(Load::new(rules.parameters.cycle))),
            given => (to_utc(given, site.utc_offset), None),
        };
        Self {
            rules,
            founding,
            kind,
            attributes,
            availability,
            load,
            buddies: Vec::new(),
            early: Some(Vec::new()),
            trial: Trial::default(),
            built_at: Time::ZERO,
            misgivings: Misgivings::default(),
            is_cut_off: false,
            builds: 0,
        }
    }

    fn record(&self) -> Record<'_> {
        Record::new(self.kind, &self.attributes, &self.availability)
    }

    fn publish(&self, cx: &mut DiscoveryContext<'_, Self>) {
        cx.publish_record(self.record().encode(&self.buddies));
    }

    fn learn(&mut self, now: Time) {
        if let Some(load) = &mut self.load {
            self.availability = load.availability(now);
        }
    }

    fn build(&self, cx: &mut DiscoveryContext<'_, Self>, directory: &Directory) -> Vec<SiteId> {
        let (rules, mut buddies) = (&*self.rules, Vec::new());
        // A site that was down has missed the founding.
        if rules.parameters.method == Method::Balanced && self.builds == 0 && !self.is_cut_off {
            let founding = self.founding.get_or_init(|| Founding::new(rules, directory, cx.now()));
            let lends = |site: &&SiteId| cx.roster().lendable_cores(**site).0 > 0;
            buddies.extend(founding.buddies(cx.here(), cx.now()).iter().filter(lends));
        }
        if buddies.len() < rules.parameters.count {
            Builder::read(cx, rules, self.record(), directory, &self.misgivings)
                .complete(cx, &mut buddies);
        }
        buddies
    }

    fn has_lost_its_buddies(&self, cx: &DiscoveryContext<'_, Self>) -> bool {
        !self.buddies.iter().any(|&buddy| cx.is_reachable(buddy))
    }

    /// Counts one try at a buddy, and builds anew if they have been too seldom available.
    fn tried(&mut self, cx: &mut DiscoveryContext<'_, Self>, was_available: bool) {
        let trial = &mut self.trial;
        trial.tries = trial.tries.saturating_add(1);
        trial.available = trial.available.saturating_add(was_available.into());
        if trial.tries >= LEAST_TRIES && cx.now() >= trial.ends {
            let needed = self.rules.parameters.rebuild_below * f64::from(trial.tries);
            if f64::from(trial.available) < needed {
                self.misgivings.dismissed.clone_from(&self.buddies);
                cx.query_directory(());
            }
            self.begin_trial(cx.now());
        }
    }

    /// Whether jobs wait here although the buddies have had a period in which to take them.
    ///
    /// A scheduler that asks for peers in general may offer a job only to a buddy that invites it.
    /// No refusal then tells that the buddies are busy, so the site's own queue must.
    fn is_unserved(&self, cx: &mut DiscoveryContext<'_, Self>) -> bool {
        let parameters = &self.rules.parameters;
        parameters.rebuild_below > 0.0
            && cx.now() >= self.built_at + parameters.period
            && cx.status().queued_jobs > 0
    }

    fn begin_trial(&mut self, now: Time) {
        self.trial = Trial { ends: now + self.rules.parameters.period, ..Trial::default() };
    }
}

impl Discovery for Finder {
    type Message = ();
    type Timer = ();

    fn on_start(&mut self, cx: &mut DiscoveryContext<'_, Self>) {
        self.publish(cx);
        cx.query_directory(());
        if let Some(load) = &mut self.load {
            load.start(cx.now());
            cx.set_background_timer(self.rules.parameters.period, ());
        }
    }

    fn discover(&mut self, cx: &mut DiscoveryContext<'_, Self>, query: Query) {
        if let Some(early) = &mut self.early {
            return early.push(query);
        }
        if query.job().is_none() && self.is_unserved(cx) {
            self.early = Some(vec![query]);
            return cx.query_directory(());
        }
        if query.round() > 0 {
            return wider::answer(cx, query, &self.buddies);
        }
        // No offer goes to a buddy that is known to be down, so no reply would count against it.
        let down = self.buddies.iter().filter(|&&buddy| !cx.is_reachable(buddy)).count();
        (0..down).for_each(|_| self.tried(cx, false));
        let buddies = self.buddies.iter().copied().map(Candidate::new);
        if self.buddies.len() + 1 < cx.roster().count() {
            cx.answer_partly(query, buddies);
        } else {
            cx.answer(query, buddies);
        }
    }

    fn on_timer(&mut self, cx: &mut DiscoveryContext<'_, Self>, (): ()) {
        self.learn(cx.now());
        self.publish(cx);
        cx.set_background_timer(self.rules.parameters.period, ());
    }

    fn on_directory(&mut self, cx: &mut DiscoveryContext<'_, Self>, (): (), listed: &Directory) {
        self.learn(cx.now());
        let buddies = self.build(cx, listed);
        if buddies != self.buddies {
            self.buddies = buddies;
            self.publish(cx);
        }
        self.misgivings.dismissed.clear();
        self.builds += 1;
        self.built_at = cx.now();
        self.begin_trial(cx.now());
        for query in self.early.take().into_iter().flatten() {
            self.discover(cx, query);
        }
    }

    fn on_reply(&mut self, cx: &mut DiscoveryContext<'_, Self>, _: Job<'_>, reply: &Reply) {
        if reply.verdict == Verdict::NotLending {
            self.misgivings.non_lenders.insert(reply.site);
        }
        if self.buddies.contains(&reply.site) {
            let has_no_queue = reply.status.is_some_and(|status| status.queued_jobs == 0);
            self.tried(cx, reply.verdict == Verdict::Accepted && has_no_queue);
        }
    }

    fn on_change(&mut self, cx: &mut DiscoveryContext<'_, Self>) {
        if let Some(load) = &mut self.load {
            load.changed(&cx.advertised_status());
        }
    }

    fn on_restart(&mut self, _: &mut DiscoveryContext<'_, Self>) {
        self.is_cut_off = true;
    }

    fn on_unreachable(&mut self, cx: &mut DiscoveryContext<'_, Self>, peer: SiteId) {
        self.is_cut_off |= self.buddies.contains(&peer) && self.has_lost_its_buddies(cx);
    }

    fn on_reachable(&mut self, cx: &mut DiscoveryContext<'_, Self>, _: SiteId) {
        if std::mem::take(&mut self.is_cut_off) {
            cx.query_directory(());
        }
    }

    fn report(&self, report: &mut Report) {
        report.sum("buddy_builds", self.builds as f64);
    }
}
