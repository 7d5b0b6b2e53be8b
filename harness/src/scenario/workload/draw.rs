//! Random values that are the same on every machine.

use std::f64::consts::TAU;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use sha2::{Digest, Sha256};

/// A stream of random values.
pub(super) struct Draw(Xoshiro256PlusPlus);

impl Draw {
    /// The stream that one workload uses for one purpose.
    pub(super) fn new(seed: u64, workload: usize, purpose: &str) -> Self {
        let digest = Sha256::digest(format!("{seed} {workload} {purpose}"));
        Self(Xoshiro256PlusPlus::from_seed(digest.into()))
    }

    /// From 0 up to, but not including, 1.
    pub(super) fn uniform(&mut self) -> f64 {
        self.0.random()
    }

    pub(super) fn chance(&mut self, probability: f64) -> bool {
        self.uniform() < probability
    }

    /// A whole number below `count`.
    pub(super) fn below(&mut self, count: usize) -> usize {
        (self.uniform() * count as f64) as usize
    }

    /// Exponential, with a mean of 1.
    pub(super) fn exponential(&mut self) -> f64 {
        -libm::log(1.0 - self.uniform())
    }

    /// Lognormal, with a mean of 1. `spread` is the standard deviation of the logarithm.
    pub(super) fn lognormal(&mut self, spread: f64) -> f64 {
        let normal = libm::sqrt(2.0 * self.exponential()) * libm::cos(TAU * self.uniform());
        libm::exp(spread * normal - spread * spread / 2.0)
    }

    /// A whole number from 1 up, geometric with that mean.
    pub(super) fn geometric(&mut self, mean: f64) -> u32 {
        if mean <= 1.0 { 1 } else { 1 + (self.exponential() / -libm::log1p(-1.0 / mean)) as u32 }
    }
}
