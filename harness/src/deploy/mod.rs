//! From an option to the files that configure the sites' own batch system for it.
//!
//! Only files are written: nothing here touches a cluster. What a system cannot be told is named by
//! [`System::obstacles`], and [`System::nearest`] keeps it out of the simulation too.

mod change;
mod folder;
mod htcondor;
mod kueue;
mod pbs;
mod plan;
mod slurm;
mod system;
mod template;
mod terms;

pub(crate) use folder::{Change, Deployment, files};
pub(crate) use slurm::GUESTS;
pub(crate) use system::System;
