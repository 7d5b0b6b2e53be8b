//! Buddy-based resource discovery across time zones, and the deadline chain.
