//! A scenario as typed tables, before any log or folder is read.
//!
//! [`Spec::read`] is the one reader and [`Spec::to_toml`] the one writer. Our own code changes a [`Spec`]
//! through its fields, and a user's path goes through [`Spec::with_keys`]. A new key is a field of its
//! table: the reader, the writer, the schema, sweeps and the fingerprint follow from that.

mod calendar;
mod compare;
mod dates;
mod fault;
mod generator;
mod invalid;
mod job;
mod network;
mod nodes;
mod options;
mod origin;
mod partial;
mod path;
mod promise;
mod read;
pub(crate) mod roles;
mod schema;
mod sharing;
mod site;
mod spelling;
mod top;
mod unexplained;
mod values;
mod workload;
mod write;

pub(super) use calendar::{Logged, LoggedRun, add_closures};
pub(crate) use compare::{CompareTable, queues_named};
pub(super) use dates::Dates;
pub(super) use fault::FaultTable;
pub use generator::Generator;
pub(super) use generator::{DrawnFor, USUAL_JOBS};
pub(super) use invalid::Invalid;
pub(super) use job::JobTable;
pub(super) use network::NetworkTable;
pub(crate) use nodes::{NodeGroup, NodeNames};
pub(crate) use options::{OptionTable, TODAY};
pub use origin::BUILT_IN;
pub(super) use origin::Origin;
pub(crate) use origin::built_in_text;
pub(crate) use partial::Partial;
pub(super) use path::changes_sites;
pub(crate) use path::{key_path, top_keys};
pub(crate) use promise::PromiseTable;
pub(super) use read::check_load_factor;
pub(super) use schema::schema;
pub(crate) use schema::schema_of;
pub(crate) use sharing::{Patience, SharingTable};
pub(super) use site::LicenseTable;
pub(crate) use site::{SiteTable, site_ranges};
pub(crate) use spelling::parse_span;
pub(super) use spelling::respell;
pub(crate) use top::Spec;
pub(super) use unexplained::Hold;
pub(crate) use unexplained::{ClassWait, End};
pub(crate) use values::{Bandwidth, PolicyKey, gpus_by_type};
pub(super) use values::{Name, is_default};
pub(crate) use workload::Clock;
pub(super) use workload::{Trace, Workload, log_names};
pub(crate) use write::inline;
pub(super) use write::{commented, seen_from, table_text};
