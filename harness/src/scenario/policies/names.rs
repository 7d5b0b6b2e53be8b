//! The flags that name policies: one for each role.

use std::collections::BTreeMap;

use clap::{Arg, ArgAction, ArgMatches, Command};
use gridweave_core::Role;

/// The names that are given for each role.
#[derive(Debug, Clone, Default)]
pub(crate) struct PolicyNames(BTreeMap<Role, Vec<String>>);

impl PolicyNames {
    pub(crate) fn of(&self, role: Role) -> &[String] {
        self.0.get(&role).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl clap::Args for PolicyNames {
    fn augment_args(command: Command) -> Command {
        command.args(Role::ALL.map(|role| {
            let flag = Arg::new(role.name()).long(role.name()).value_name("NAMES");
            let help = format!("The {} to check, or `all`", role.info().plural);
            flag.action(ArgAction::Append).value_delimiter(',').help(help)
        }))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for PolicyNames {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let given = |role: Role| Some((role, matches.get_many(role.name())?.cloned().collect()));
        Ok(Self(Role::ALL.into_iter().filter_map(given).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|new| self.0.extend(new.0))
    }
}
