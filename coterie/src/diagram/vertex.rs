//! The vertices of a decision diagram.

pub(crate) type VertexId = u32;
pub(crate) const FALSE: VertexId = 0;
pub(super) const TRUE: VertexId = 1;

/// Goes to `high` if the node of its level is in the set, and else to `low`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Vertex {
    pub(super) level: u32,
    pub(super) low: VertexId,
    pub(super) high: VertexId,
}

impl Vertex {
    pub(super) const TERMINALS: [Self; 2] = [
        Self { level: u32::MAX, low: FALSE, high: FALSE },
        Self { level: u32::MAX, low: TRUE, high: TRUE },
    ];
}
