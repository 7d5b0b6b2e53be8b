//! A job's life, from its submission to its record. `lifecycle` has every move that a job can make.

mod ends;
mod gates;
mod lifecycle;
mod live;
mod locks;
mod pages;
mod stage;
pub(crate) mod story;

pub(crate) use ends::Ends;
pub(crate) use lifecycle::Jobs;
pub(crate) use live::Hold;
pub(crate) use locks::{Locks, Violation};
pub(crate) use stage::Stage;
pub use story::StoryLine;
