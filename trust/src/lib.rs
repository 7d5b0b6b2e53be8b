//! Critical-friend trust scores and community-aware scheduling.
