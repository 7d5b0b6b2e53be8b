//! Many combinations of policies on the same jobs.

mod settings;

pub(crate) use settings::Settings;
