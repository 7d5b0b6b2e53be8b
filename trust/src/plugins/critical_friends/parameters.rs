//! What a scenario may say about `critical-friends`.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

use gridweave_core::{ParameterError, Roster, SiteId, Span};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::message::Service;
use crate::{Decay, Dispatch, Growth, HalfLife, Settings, Trust};

/// The most that `max_hops` may be.
pub(super) const MAX_HOPS: usize = 8;

/// Asks a few known sites, which relay to the friends that they have come to trust.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Parameters {
    /// How many sites the information system tells each site of, at random.
    pub(super) neighbors: u32,
    /// Whether jobs may cross between virtual organizations.
    pub(super) organizations: Organizations,
    /// Whom two sites come to know when one has run a job for the other.
    #[schemars(extend("x-published" = "massive"))]
    pub(super) growth: Growth,
    /// For whom a site relays a request that it cannot meet.
    pub(super) dispatch: Dispatch,
    /// How far a search widens while nobody accepts; 1 never widens.
    #[schemars(range(min = 1, max = 8))]
    #[schemars(extend("x-published" = 1))]
    pub(super) max_hops: u8,
    /// The most sites that a job's own site asks at once.
    #[schemars(range(min = 1))]
    #[schemars(extend("x-published" = 1_000_000))]
    pub(super) fanout: u32,
    /// The most sites that one site relays a request to.
    #[schemars(range(min = 1))]
    #[schemars(extend("x-published" = 1_000_000))]
    pub(super) relay_fanout: u32,
    /// Whether trust weights the candidates and shuns sites.
    pub(super) use_trust: bool,
    /// The trust in a stranger.
    #[schemars(range(min = 0, max = 1))]
    default_trust: f64,
    /// The trust in a stranger, from 0 to 1, by the name of its organization.
    organization_trust: BTreeMap<String, f64>,
    /// The trust that a critical friend must exceed.
    #[schemars(range(min = 0, max = 1))]
    threshold: f64,
    /// A site whose failures take it under this trust is used only as a last resort.
    #[schemars(range(min = 0, max = 1))]
    #[schemars(extend("x-published" = 0.0))]
    pub(super) shun_below: f64,
    /// What halves with time.
    #[schemars(extend("x-published" = "score"))]
    decay: Fading,
    /// The time in which it halves.
    half_life: Span,
    /// The most interactions that one site's opinion counts as; 0 ignores opinions.
    #[schemars(extend("x-published" = 1_000_000))]
    pub(super) max_opinion_weight: u32,
    /// The names of sites that vouch for each other, whatever they do.
    colluders: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Organizations {
    /// A site deals with its own organization only.
    Isolated,
    /// A site deals with any other.
    Crossed,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Fading {
    /// Nothing.
    None,
    /// The score, as in the paper.
    Score,
    /// The evidence, so that the score returns to the default.
    Evidence,
}

impl Default for Parameters {
    fn default() -> Self {
        Self {
            neighbors: 8,
            organizations: Organizations::Crossed,
            growth: Growth::Restrict,
            dispatch: Dispatch::Restrict,
            max_hops: 3,
            fanout: 3,
            relay_fanout: 1,
            use_trust: true,
            default_trust: 0.5,
            organization_trust: BTreeMap::new(),
            threshold: 0.5,
            shun_below: 0.4,
            decay: Fading::Evidence,
            half_life: Span::from_hours(6),
            max_opinion_weight: 10,
            colluders: Vec::new(),
        }
    }
}

impl Parameters {
    pub(super) fn settings(
        &self,
        organizations: &BTreeMap<&str, usize>,
    ) -> Result<Settings<Service, usize>, ParameterError> {
        let score = |key, value| {
            Trust::new(value)
                .map_err(|_| ParameterError::new(key, format!("must be from 0 to 1, not {value}")))
        };
        let half_life = HalfLife::new(Duration::from_micros(self.half_life.as_micros()))
            .map_err(|_| ParameterError::new("half_life", "must be at least 1 ms"))?;
        let mut settings = Settings::default()
            .default_trust(score("default_trust", self.default_trust)?)
            .threshold(score("threshold", self.threshold)?)
            .max_opinion_weight(self.max_opinion_weight.into())
            .decay(match self.decay {
                Fading::None => Decay::None,
                Fading::Score => Decay::Score(half_life),
                Fading::Evidence => Decay::Evidence(half_life),
            });
        for (name, &trust) in &self.organization_trust {
            let key = "organization_trust";
            let &organization = organizations.get(name.as_str()).ok_or_else(|| {
                ParameterError::new(key, format!("names {name:?}, which no site belongs to"))
            })?;
            settings = settings.organization_trust(organization, score(key, trust)?);
        }
        Ok(settings)
    }

    /// In order of id.
    pub(super) fn colluders(&self, roster: Roster<'_>) -> Result<Rc<[SiteId]>, ParameterError> {
        let find = |name: &String| {
            roster.sites().find(|&site| roster.name(site) == name).ok_or_else(|| {
                ParameterError::new("colluders", format!("names {name:?}, which is not a site"))
            })
        };
        let mut sites = self.colluders.iter().map(find).collect::<Result<Vec<_>, _>>()?;
        sites.sort_unstable();
        Ok(sites.into())
    }
}
