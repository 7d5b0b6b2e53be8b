//! Quorum systems, nondominated local coteries and Maekawa's mutual exclusion protocol.
