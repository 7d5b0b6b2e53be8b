//! `docs/reference/commands.md`, made from the command line's own grammar.

use std::path::Path;

use clap::{Arg, Command};

use crate::page::{anchor, assert_current, table};

const INTRODUCTION: &str = "\
# Commands

<!-- Made from the help texts by `INSTA_UPDATE=always cargo test -p xtask --test manual`. -->

`gridweave help` shows the same on a terminal. In a checkout, `cargo xtask` has all these commands, and
[`bench`](../results/performance.md) too. The flags that several commands share are at the end.";

/// The flags of one command that stand under one heading.
#[derive(Clone, PartialEq)]
struct Group {
    heading: String,
    table: String,
}

#[test]
fn the_page_of_commands_is_current() {
    let mut grammar = gridweave_harness::__private::grammar(&[]);
    grammar.build();
    let commands = grammar.get_subcommands().filter(|command| command.get_name() != "help");
    let commands = Vec::from_iter(commands.map(|command| (command, groups(command, &grammar))));
    let is_shared = |group: &Group| {
        let users = commands.iter().filter(|(_, groups)| groups.contains(group));
        !group.heading.is_empty() && users.count() > 1
    };
    let mut blocks = vec![INTRODUCTION.to_owned()];
    let mut shared = Vec::new();
    for (command, groups) in &commands {
        let about = command.get_about().unwrap();
        blocks.extend([format!("## `{}`", command.get_name()), format!("{about}.")]);
        let mut links = Vec::new();
        for group in groups {
            if !is_shared(group) {
                blocks.push(group.table.clone());
                continue;
            }
            links.push(format!("[{}](#{})", group.heading, anchor(&group.heading)));
            if !shared.contains(group) {
                shared.push(group.clone());
            }
        }
        blocks.push(format!("It takes the flags under {}.", links.join(", ")));
    }
    for Group { heading, table } in shared {
        blocks.extend([format!("## {heading}"), table]);
    }
    assert_current(Path::new("docs/reference/commands.md"), &(blocks.join("\n\n") + "\n"));
}

/// A flag with no heading takes the one that another command gives it.
fn heading<'c>(arg: &'c Arg, grammar: &'c Command) -> &'c str {
    let everywhere = grammar.get_subcommands().flat_map(Command::get_arguments);
    let same = everywhere.filter(|other| (*other, other.get_help()) == (arg, arg.get_help()));
    std::iter::once(arg).chain(same).find_map(Arg::get_help_heading).unwrap_or_default()
}

fn groups(command: &Command, grammar: &Command) -> Vec<Group> {
    let shown = command.get_arguments().filter(|arg| !arg.is_hide_set() && arg.get_id() != "help");
    let mut groups: Vec<(&str, Vec<&Arg>)> = Vec::new();
    for arg in shown {
        let heading = heading(arg, grammar);
        match groups.iter_mut().find(|(known, _)| *known == heading) {
            Some((_, args)) => args.push(arg),
            None => groups.push((heading, vec![arg])),
        }
    }
    let group = |(heading, args): (&str, Vec<&Arg>)| Group {
        heading: heading.to_owned(),
        table: table("Argument", args.into_iter().map(|arg| (name(arg), meaning(arg)))),
    };
    groups.into_iter().map(group).collect()
}

fn name(arg: &Arg) -> String {
    arg.get_short().map_or(arg.to_string(), |letter| format!("-{letter}, {arg}"))
}

fn meaning(arg: &Arg) -> String {
    let mut meaning = arg.get_help().map(ToString::to_string).unwrap_or_default();
    if arg.get_action().takes_values() {
        if let [default] = arg.get_default_values() {
            meaning += &format!(" [default: {}]", default.display());
        }
        let values = arg.get_possible_values();
        let names = Vec::from_iter(values.iter().map(|value| format!("`{}`", value.get_name())));
        if !names.is_empty() {
            meaning += &format!(". One of {}", names.join(", "));
        }
    }
    meaning
}
