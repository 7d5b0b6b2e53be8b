//! Many combinations of policies on the same jobs.
