//! All that one node has on file about another.

use serde::{Deserialize, Serialize};

use crate::experience::Experience;
use crate::hearsay::Hearsay;
use crate::{Opinion, Settings, Timestamp, Trust};

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Peer<N, S, O> {
    pub(crate) organization: Option<O>,
    /// One for each service. Nodes offer few, so a list beats a map.
    pub(crate) records: Vec<Record<N, S>>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Record<N, S> {
    pub(crate) service: S,
    pub(crate) basis: Basis<N>,
}

/// Hearsay gives the initial trust, and counts for nothing new once there is experience.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Basis<N> {
    Hearsay(Hearsay<N>),
    Experience(Experience),
}

impl<N, S> Record<N, S> {
    pub(crate) fn opinion(&self) -> Option<Opinion> {
        match &self.basis {
            Basis::Hearsay(_) => None,
            Basis::Experience(experience) => Some(experience.opinion()),
        }
    }
}

impl<N, S, O> Default for Peer<N, S, O> {
    fn default() -> Self {
        Self { organization: None, records: Vec::new() }
    }
}

impl<N: Eq, S: Ord, O: Ord> Peer<N, S, O> {
    pub(crate) fn record(&self, service: &S) -> Option<&Record<N, S>> {
        self.records.iter().find(|record| record.service == *service)
    }

    pub(crate) fn basis_mut(&mut self, service: S, now: Timestamp) -> &mut Basis<N> {
        let found = self.records.iter().position(|record| record.service == service);
        let index = found.unwrap_or_else(|| {
            self.records.push(Record { service, basis: Basis::Hearsay(Hearsay::new(now)) });
            self.records.len() - 1
        });
        &mut self.records[index].basis
    }

    pub(crate) fn trust(&self, service: &S, settings: &Settings<S, O>, now: Timestamp) -> Trust {
        let default = settings.default_for(self.organization.as_ref());
        match self.record(service).map(|record| &record.basis) {
            None => default,
            Some(Basis::Hearsay(hearsay)) => hearsay.trust(default, settings.decay, now),
            Some(Basis::Experience(experience)) => experience.trust(default, settings.decay, now),
        }
    }

    pub(crate) fn is_friend_for(
        &self,
        service: &S,
        settings: &Settings<S, O>,
        now: Timestamp,
    ) -> bool {
        self.trust(service, settings, now) > settings.threshold_for(service)
    }

    /// Services are open-ended, so a peer with records is judged by those alone.
    pub(crate) fn is_friend(&self, settings: &Settings<S, O>, now: Timestamp) -> bool {
        if self.records.is_empty() {
            return settings.default_for(self.organization.as_ref()) > settings.threshold;
        }
        self.records.iter().any(|record| self.is_friend_for(&record.service, settings, now))
    }
}
