//! Why a policy cannot be chosen or built.

use std::fmt::Display;

use crate::model::Role;

/// A value that a policy's parameter cannot have.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("`{key}` {problem}")]
#[non_exhaustive]
pub struct ParameterError {
    /// The parameter's name.
    pub key: String,
    /// What is wrong, worded to follow the name: "must be at least 1, not 0".
    pub problem: String,
}

impl ParameterError {
    /// An error that reads "`key` problem".
    pub fn new(key: impl Into<String>, problem: impl Display) -> Self {
        Self { key: key.into(), problem: problem.to_string() }
    }
}

/// Why a name and parameters give no policy.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum PolicyError {
    /// No policy of that role has the name.
    #[error("no {role} is named {name:?}; there are {}", known.join(", "))]
    #[non_exhaustive]
    Unknown {
        /// The role.
        role: Role,
        /// The name that was asked for.
        name: String,
        /// The names that there are.
        known: Vec<&'static str>,
    },
    /// A parameter is unknown, of the wrong type or out of range, or does not suit the world.
    #[error("{role} `{name}`: {error}")]
    #[non_exhaustive]
    Parameter {
        /// The policy's role.
        role: Role,
        /// The policy's name.
        name: &'static str,
        /// The parameter and what is wrong with it.
        error: ParameterError,
    },
    /// A policy cannot do what the world needs, whatever its parameters.
    #[error("{role} `{name}` {problem}")]
    #[non_exhaustive]
    Unsuited {
        /// The policy's role.
        role: Role,
        /// The policy's name.
        name: &'static str,
        /// What it cannot do.
        problem: String,
    },
    /// A plugin is registered wrongly, such as under a name that is taken.
    #[error("{role} `{name}` {problem}")]
    #[non_exhaustive]
    Registration {
        /// The policy's role.
        role: Role,
        /// The policy's name.
        name: &'static str,
        /// What is wrong, and in which crates.
        problem: String,
    },
}
