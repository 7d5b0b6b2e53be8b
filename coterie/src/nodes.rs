//! Sets of nodes.

use std::collections::BTreeSet;

/// A set of nodes. A node is any number that you choose.
pub type Nodes = BTreeSet<usize>;
