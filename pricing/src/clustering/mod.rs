//! Allocation in two phases: to groups of like computers, then within each group (Sonkusale and
//! Tiwari 2009, chapter 5).
//!
//! ```
//! use gridweave_pricing::clustering::SystemGraph;
//! use gridweave_pricing::{Market, Scheme};
//!
//! // Two slow and two fast computers, on a line.
//! let rates = [10.0, 10.0, 40.0, 40.0];
//! let graph = SystemGraph::new(rates, [(0, 1, 1.0), (1, 2, 1.0), (2, 3, 1.0)])?;
//! let clusters = graph.cluster(2)?;
//! assert_eq!(clusters.groups(), [[0, 1], [2, 3]]);
//!
//! let market = Market::new(rates, [30.0, 20.0], [[1.0, 1.0, 2.0, 2.0], [1.0, 3.0, 2.0, 5.0]])?;
//! let allocation = clusters.allocate(&market, Scheme::Nash, 0)?;
//! assert!(allocation.loads().iter().zip(rates).all(|(&load, rate)| load < rate));
//! # Ok::<(), gridweave_pricing::Error>(())
//! ```

mod clusters;
mod graph;

pub use clusters::Clusters;
pub use graph::SystemGraph;
