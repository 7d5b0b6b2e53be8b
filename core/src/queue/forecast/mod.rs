//! What a site tells of its load, and of how long a job would wait. Nothing here changes who starts when.

mod guests;
mod load;
mod node_load;
mod status;
mod view;

pub(crate) use guests::{Inbound, Lent};
pub(crate) use load::Load;
pub(super) use node_load::NodeLoad;
pub use status::Status;
pub(super) use view::{DEPTH, Size, View};
