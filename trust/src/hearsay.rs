//! Initial trust from the opinions of common neighbors (sections 2.1.1 and 2.1.2).

use serde::{Deserialize, Serialize};

use crate::count::Count;
use crate::{Decay, Timestamp, Trust};

/// What one node says of another, from its own dealings with it.
///
/// The score has not decayed: whoever hears it applies their own half-life.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Opinion {
    score: Trust,
    interactions: u64,
    last_interaction_ms: Timestamp,
}

impl Opinion {
    /// An opinion that rests on `interactions` dealings, the last at `last_interaction`.
    pub fn new(score: Trust, interactions: u64, last_interaction: Timestamp) -> Self {
        Self { score, interactions, last_interaction_ms: last_interaction }
    }

    /// The score just after the last interaction: *TS*.
    pub fn score(&self) -> Trust {
        self.score
    }

    /// How many interactions it rests on: *I*.
    pub fn interactions(&self) -> u64 {
        self.interactions
    }

    /// When the last of them was.
    pub fn last_interaction(&self) -> Timestamp {
        self.last_interaction_ms
    }
}

/// The latest word of each neighbor on a node that we have not dealt with.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Hearsay<N> {
    /// The moment up to which the voices have decayed. Sharing it makes a score cost one power.
    as_of_ms: Timestamp,
    voices: Vec<Voice<N>>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Voice<N> {
    from: N,
    /// The neighbor's score, times our trust in the neighbor when we heard it.
    score: Trust,
    weight: Count,
}

impl<N: Eq> Hearsay<N> {
    pub(crate) fn new(now: Timestamp) -> Self {
        Self { as_of_ms: now, voices: Vec::new() }
    }

    pub(crate) fn hear(
        &mut self,
        from: N,
        credit: Trust,
        said: Opinion,
        decay: Decay,
        now: Timestamp,
    ) {
        self.voices.retain(|voice| voice.from != from);
        let remaining = decay.remaining(self.as_of_ms, now);
        for voice in &mut self.voices {
            voice.score = Trust::saturating(voice.score.get() * remaining.score);
            voice.weight.0 *= remaining.evidence;
        }
        self.as_of_ms = self.as_of_ms.max(now);

        let remaining = decay.remaining(said.last_interaction(), self.as_of_ms);
        self.voices.push(Voice {
            from,
            score: Trust::saturating(credit.get() * said.score.get() * remaining.score),
            weight: Count(said.interactions as f64 * remaining.evidence),
        });
    }

    /// *CFTS<sub>x,initial</sub>*, with |*NI*| the sum of the weights.
    pub(crate) fn trust(&self, default: Trust, decay: Decay, now: Timestamp) -> Trust {
        let (sum, weight) = self.voices.iter().fold((0.0, 0.0), |(sum, weight), voice| {
            (sum + voice.score.get() * voice.weight.0, weight + voice.weight.0)
        });
        let remaining = decay.remaining(self.as_of_ms, now);
        Trust::saturating(
            (default.get() + sum * remaining.score * remaining.evidence)
                / (1.0 + weight * remaining.evidence),
        )
    }
}
