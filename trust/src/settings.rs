//! One node's own choices about whom to trust.

use std::collections::BTreeMap;

use crate::{Decay, Trust};

/// A node's defaults, thresholds and decay, for services `S` and virtual organizations `O`.
///
/// Unless told otherwise, a stranger has a trust of 0.5, a critical friend has more than 0.5,
/// and nothing decays.
///
/// ```
/// use gridweave_trust::{Settings, Trust, TrustBook, Timestamp};
///
/// let settings = Settings::default()
///     .organization_trust("atlas", Trust::new(0.7)?)
///     .service_threshold("storage", Trust::new(0.9)?);
/// let mut book = TrustBook::new(settings);
/// book.meet_member("cern", "atlas");
///
/// let now = Timestamp::from_secs(0);
/// assert!(book.is_friend_for(&"cern", &"compute", now));
/// assert!(!book.is_friend_for(&"cern", &"storage", now));
/// # Ok::<(), gridweave_trust::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
#[must_use]
pub struct Settings<S = (), O = ()> {
    default_trust: Trust,
    organizations: BTreeMap<O, Trust>,
    pub(crate) threshold: Trust,
    services: BTreeMap<S, Trust>,
    pub(crate) decay: Decay,
    pub(crate) max_opinion_weight: u64,
}

impl<S, O> Default for Settings<S, O> {
    fn default() -> Self {
        Self {
            default_trust: Trust::NEUTRAL,
            organizations: BTreeMap::new(),
            threshold: Trust::NEUTRAL,
            services: BTreeMap::new(),
            decay: Decay::None,
            max_opinion_weight: u64::MAX,
        }
    }
}

impl<S: Ord, O: Ord> Settings<S, O> {
    /// Sets the trust in a stranger: *TS<sub>default</sub>*.
    pub fn default_trust(mut self, trust: Trust) -> Self {
        self.default_trust = trust;
        self
    }

    /// Sets the trust in a stranger from one virtual organization.
    pub fn organization_trust(mut self, organization: O, trust: Trust) -> Self {
        self.organizations.insert(organization, trust);
        self
    }

    /// Sets the score that a critical friend must exceed.
    pub fn threshold(mut self, threshold: Trust) -> Self {
        self.threshold = threshold;
        self
    }

    /// Sets that score for one service: *C<sub>x,i</sub>* in section 2.2.
    pub fn service_threshold(mut self, service: S, threshold: Trust) -> Self {
        self.services.insert(service, threshold);
        self
    }

    /// Sets what time does to scores and to the opinions that this node hears.
    pub fn decay(mut self, decay: Decay) -> Self {
        self.decay = decay;
        self
    }

    /// Counts no opinion as more than this many interactions.
    ///
    /// Nobody can check the number that a neighbor claims, so without a limit one liar outweighs
    /// all others. A limit of 1 gives the paper's unweighted *TS<sub>initial</sub>*, and 0 ignores
    /// opinions.
    pub fn max_opinion_weight(mut self, interactions: u64) -> Self {
        self.max_opinion_weight = interactions;
        self
    }

    pub(crate) fn default_for(&self, organization: Option<&O>) -> Trust {
        *organization.and_then(|name| self.organizations.get(name)).unwrap_or(&self.default_trust)
    }

    pub(crate) fn threshold_for(&self, service: &S) -> Trust {
        *self.services.get(service).unwrap_or(&self.threshold)
    }
}
