//! The table of the roles that a policy can play.
//!
//! A new role is a trait with an implementation of [`Plays`] beside it, an entry here, and a starter
//! in `core/starters`. `register!`, the catalog and the harness's commands all go by this table.

use std::any::Any;
use std::fmt;

use serde::{Deserialize, Serialize};

macro_rules! roles {
    ($($(#[$doc:meta])* $role:ident as $key:ident { $($field:ident: $value:expr,)* })*) => {
        /// Which trait a policy implements.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[serde(rename_all = "snake_case")]
        #[non_exhaustive]
        pub enum Role {
            $($(#[$doc])* $role,)*
        }

        impl Role {
            /// Every role, in the order in which results list them.
            pub const ALL: [Self; [$(Self::$role),*].len()] = [$(Self::$role),*];

            /// Its entry in the table of roles.
            pub fn info(self) -> &'static RoleInfo {
                match self {
                    $(Self::$role => &RoleInfo {
                        name: stringify!($key),
                        starter: include_str!(concat!("../../starters/", stringify!($key), ".rs")),
                        snapshot: include_str!(concat!("../../starters/", stringify!($key), ".snap")),
                        $($field: $value,)*
                    },)*
                }
            }
        }

        /// Each role as a type, by which [`register!`](crate::register) and a [`Plugin`](crate::Plugin)
        /// know the trait that a policy must implement.
        #[allow(non_camel_case_types, reason = "they are spelled as in `register!`")]
        pub mod roles {
            $(
                $(#[$doc])*
                #[derive(Debug, Clone, Copy)]
                pub struct $key;

                impl super::RoleType for $key {
                    const ROLE: super::Role = super::Role::$role;
                }
            )*
        }
    };
}

roles! {
    /// A [`Scheduler`](crate::Scheduler).
    Scheduler as scheduler {
        plural: "schedulers",
        purpose: "Decides where jobs run",
        usual: Some("local"),
        takes: Takes::One,
        is_key_of_sites: true,
        trial: "--scheduler NAME,local",
    }
    /// A [`Discovery`](crate::Discovery).
    Discovery as discovery {
        plural: "discovery policies",
        purpose: "Finds the sites that could take a job",
        usual: Some("directory"),
        takes: Takes::Chain,
        is_key_of_sites: false,
        trial: "--scheduler least-wait --discovery NAME,directory",
    }
    /// A [`MutexPolicy`](crate::MutexPolicy).
    Mutex as mutex {
        plural: "mutex policies",
        purpose: "Grants locks",
        usual: Some("central"),
        takes: Takes::One,
        is_key_of_sites: false,
        trial: "lock-heavy --scheduler local --mutex NAME,central",
    }
    /// A [`QueuePolicy`](crate::QueuePolicy).
    Priority as priority {
        plural: "queue orders",
        purpose: "Orders each site's queue",
        usual: None,
        takes: Takes::One,
        is_key_of_sites: true,
        trial: "hot-spot --priority NAME,submit-order",
    }
    /// A [`QueuePolicy`](crate::QueuePolicy) that orders the jobs which may pass the first. Every queue order
    /// is one too.
    BackfillOrder as backfill_order {
        plural: "backfill orders",
        purpose: "Orders the jobs that may pass the first; any queue order will do",
        usual: None,
        takes: Takes::One,
        is_key_of_sites: true,
        trial: "hot-spot --backfill-order NAME,submit-order",
    }
    /// A [`Predictor`](crate::Predictor).
    Predictor as predictor {
        plural: "predictors",
        purpose: "Says how long each job will run",
        usual: None,
        takes: Takes::One,
        is_key_of_sites: true,
        trial: "hot-spot --predictor NAME,estimate",
    }
    /// An [`Allocator`](crate::Allocator).
    Allocator as allocator {
        plural: "allocators",
        purpose: "Chooses a job's nodes",
        usual: None,
        takes: Takes::One,
        is_key_of_sites: true,
        trial: "hot-spot --allocator NAME,slurm",
    }
    /// A [`Filter`](crate::Filter).
    Filter as filter {
        plural: "filters",
        purpose: "Gates whom each site deals with",
        usual: None,
        takes: Takes::Stack,
        is_key_of_sites: false,
        trial: "dishonest --scheduler least-wait --filter NAME",
    }
}

/// What there is to know of a role, beside its trait.
#[derive(Debug)]
#[non_exhaustive]
pub struct RoleInfo {
    /// Its key in scenarios and results, and its flag.
    pub name: &'static str,
    /// What its policies are called together.
    pub plural: &'static str,
    /// What its policies do, for the help of its flag.
    pub purpose: &'static str,
    /// The policy of a run that names none. Without one, a run can do without the role.
    pub usual: Option<&'static str>,
    /// How many policies of it a run can have.
    pub takes: Takes,
    /// Whether a site can name a policy of its own.
    pub is_key_of_sites: bool,
    /// The source of a small policy named `my-policy`, from which `new-plugin` starts a crate.
    pub starter: &'static str,
    /// What that crate's snapshot test expects of it.
    pub snapshot: &'static str,
    /// Arguments of `compare` that try a policy, with `NAME` for its name.
    pub trial: &'static str,
}

/// How many policies of one role a run can have.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Takes {
    /// At most one.
    One,
    /// Several, of which each is asked when those before it find nothing.
    Chain,
    /// Any number, which must all agree.
    Stack,
}

impl Role {
    /// The roles whose policies send messages. Every run has a policy of each.
    pub const MESSAGING: [Self; 3] = [Self::Scheduler, Self::Discovery, Self::Mutex];

    /// The roles of a site's queue, each with the name of the policy that does what a queue does by itself.
    pub const OF_QUEUES: [(Self, Option<&'static str>); 4] = [
        (Self::Priority, Some("submit-order")),
        (Self::BackfillOrder, None),
        (Self::Predictor, Some("estimate")),
        (Self::Allocator, Some("slurm")),
    ];

    /// The role's key in scenarios and results.
    pub fn name(self) -> &'static str {
        self.info().name
    }

    /// The role of that key.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|role| role.name() == name)
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// One of the types in [`roles`].
pub trait RoleType: 'static {
    /// The role that it stands for.
    const ROLE: Role;
}

/// Ties a role to its trait: every type that implements the trait plays the role.
#[diagnostic::on_unimplemented(message = "`{Self}` does not implement the trait of the role `{R}`")]
pub trait Plays<R: RoleType>: Sized + 'static {
    /// Whether its results can depend on the run's Discovery.
    const USES_DISCOVERY: bool = false;
    /// Whether it can give a license's seats to several jobs.
    const SUPPORTS_SEATS: bool = false;

    /// Puts the instances in the one type that the engine holds for this role.
    fn erase(instances: Vec<Self>) -> Box<dyn Any>;
}
