//! From runs to findings: standings with ties, and what each site gains.

mod order;
pub(crate) mod periods;
pub(crate) mod range;
pub(crate) mod results;
pub(crate) mod row;
pub(crate) mod standings;
pub(crate) mod verdict;
