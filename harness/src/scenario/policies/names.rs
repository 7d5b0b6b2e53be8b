//! The flags that name policies: one for each role.

use std::collections::BTreeMap;
use std::marker::PhantomData;
use std::sync::LazyLock;

use clap::{Arg, ArgAction, ArgMatches, Command};
use gridweave_core::Role;

/// The name of a role's flag, which has `-` where its key has `_`.
pub(crate) fn flag(role: Role) -> &'static str {
    static FLAGS: LazyLock<[String; Role::ALL.len()]> =
        LazyLock::new(|| Role::ALL.map(|role| role.name().replace('_', "-")));
    &FLAGS[role as usize]
}

/// What a command wants policies for.
pub(crate) trait Purpose {
    /// The help of a role's flag, if it has one.
    fn help(role: Role) -> Option<String>;
}

/// The names that are given for each role.
#[derive(Debug, Clone, Default)]
pub(crate) struct PolicyNames<P> {
    pub(crate) by_role: BTreeMap<Role, Vec<String>>,
    purpose: PhantomData<P>,
}

impl<P> PolicyNames<P> {
    pub(crate) fn of(&self, role: Role) -> &[String] {
        self.by_role.get(&role).map_or(&[], Vec::as_slice)
    }
}

impl<P: Purpose> clap::Args for PolicyNames<P> {
    fn augment_args(command: Command) -> Command {
        command.args(Role::ALL.into_iter().filter_map(|role| {
            let argument = Arg::new(role.name()).long(flag(role)).value_name("NAMES");
            Some(argument.action(ArgAction::Append).value_delimiter(',').help(P::help(role)?))
        }))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl<P: Purpose> clap::FromArgMatches for PolicyNames<P> {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let roles = Role::ALL.into_iter().filter(|&role| P::help(role).is_some());
        let names = |role: Role| Some((role, matches.get_many(role.name())?.cloned().collect()));
        Ok(Self { by_role: roles.filter_map(names).collect(), purpose: PhantomData })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|new| self.by_role.extend(new.by_role))
    }
}
