//! The command line: flags in, a rendered report out. Nothing else prints.

mod completions;
pub(crate) mod console;

use std::process::ExitCode;

use clap::{ArgMatches, Args, CommandFactory, FromArgMatches, Parser, Subcommand};
use gridweave_core::Catalog;

use crate::Error;
use crate::commands::{self, Command, Context, Outcome};
use crate::render::report::Format;

/// In the order of the help.
const COMMANDS: &[Entry] = &[
    Entry::of::<commands::study::Request>(),
    Entry::of::<commands::run::Request>(),
    Entry::of::<commands::compare::Request>(),
    Entry::of::<commands::merge::Request>(),
    Entry::of::<commands::validate::Request>(),
    Entry::of::<commands::calibrate::Request>(),
    Entry::of::<commands::tune::Request>(),
    Entry::of::<commands::inspect::Request>(),
    Entry::of::<commands::init::Request>(),
    Entry::of::<commands::list::Request>(),
    Entry::of::<commands::check::Request>(),
    Entry::of::<commands::new_plugin::Request>(),
    Entry::of::<commands::reproduce::Request>(),
    Entry::of::<commands::quorum::Request>(),
    Entry::of::<commands::price::Request>(),
    Entry::of::<commands::schema::Request>(),
    Entry {
        name: "completions",
        declare: completions::Request::augment_args,
        execute: |matches, _, format| {
            let request = completions::Request::from_arg_matches(matches).map_err(Error::input)?;
            console::present(Outcome::new(request.script(grammar(&[]))), format)
        },
    },
];

/// One of Gridweave's own subcommands.
struct Entry {
    name: &'static str,
    declare: fn(clap::Command) -> clap::Command,
    execute: fn(&ArgMatches, &Context, Format) -> Result<(), Error>,
}

impl Entry {
    const fn of<R: Command>() -> Self {
        Self {
            name: R::NAME,
            declare: R::augment_args,
            execute: |matches, cx, format| {
                let request = R::from_arg_matches(matches).map_err(Error::input)?;
                console::present(request.execute(cx)?, format)
            },
        }
    }
}

const EXAMPLES: &str = "\
Examples:
  gridweave study --trace a.txt --trace b.txt From your logs to a decision
  gridweave compare                          Rank the policies on a built-in scenario
  gridweave compare --trace jobs.swf.gz      Rank them on your own log
  gridweave run hot-spot --scheduler least-wait --explain 42";

/// Replay batch logs over a simulated federation and compare policies.
#[derive(Debug, Parser)]
#[command(name = "gridweave", version, after_help = EXAMPLES)]
#[command(subcommand_required = true, arg_required_else_help = true)]
struct Cli {
    /// How to print the result
    #[arg(long, global = true, value_enum, default_value_t, help_heading = "Output")]
    format: Format,
    /// Log why each job goes where it does; twice for more. RUST_LOG filters more finely
    #[arg(short, long, global = true, action = clap::ArgAction::Count, help_heading = "Output")]
    verbose: u8,
}

#[derive(Debug, Subcommand)]
enum NoExtra {}

/// Runs the whole `gridweave` command line, with every policy that is linked into the program.
///
/// This is all that a plugin's own binary needs. A crate is linked only if code names it, so add
/// `use my_plugin as _;` if the policies are in another crate.
///
/// ```no_run
/// fn main() -> std::process::ExitCode {
///     gridweave_harness::main()
/// }
/// ```
pub fn main() -> ExitCode {
    main_with(|nothing: NoExtra| match nothing {})
}

/// Like [`main`], with the program's own subcommands beside Gridweave's.
///
/// ```no_run
/// #[derive(clap::Subcommand)]
/// enum Chore {
///     /// Say hello
///     Hello,
/// }
///
/// fn main() -> std::process::ExitCode {
///     gridweave_harness::main_with(|Chore::Hello| Ok(println!("hello")))
/// }
/// ```
pub fn main_with<Extra: Subcommand>(execute: impl FnOnce(Extra) -> Result<(), Error>) -> ExitCode {
    let extra = Extra::augment_subcommands(clap::Command::new("extra"));
    let matches = grammar(&Vec::from_iter(extra.get_subcommands().cloned()))
        .allow_external_subcommands(extra.is_allow_external_subcommands_set())
        .get_matches();
    let name = matches.subcommand_name().unwrap_or_default();
    let entry = find(name).filter(|_| extra.find_subcommand(name).is_none());
    ExitCode::from(exit_code(prepare(&matches).and_then(|format| {
        let cx = own_context()?;
        match (entry, matches.subcommand()) {
            (Some(entry), Some((_, own))) => (entry.execute)(own, &cx, format),
            _ => execute(Extra::from_arg_matches(&matches).unwrap_or_else(|error| error.exit())),
        }
    })))
}

/// Runs `command_line` for a program that has loaded this code as a library, and gives its exit code.
/// `launcher` starts that program anew.
pub fn main_inside(catalog: Catalog, command_line: Vec<String>, launcher: Vec<String>) -> u8 {
    let matches = match grammar(&[]).try_get_matches_from(&command_line) {
        Ok(matches) => matches,
        Err(error) => return error.print().map_or(1, |()| error.exit_code() as u8),
    };
    let (name, own) = matches.subcommand().expect("a subcommand is required");
    let entry = find(name).expect("the grammar has no other subcommands");
    let mut cx = console::context(catalog, command_line);
    cx.launcher = Some(launcher);
    exit_code(prepare(&matches).and_then(|format| (entry.execute)(own, &cx, format)))
}

/// Carries out a request that a program has from a subcommand of its own, and prints the report.
pub fn perform(request: impl Command) -> Result<(), Error> {
    console::present(request.execute(&own_context()?)?, Format::default())
}

/// Two plugins with one name are reported here, before anything uses either.
fn own_context() -> Result<Context, Error> {
    let catalog = gridweave_core::catalog().map_err(Error::failure)?;
    let words = std::env::args_os().map(|word| word.to_string_lossy().into_owned());
    Ok(console::context(catalog.clone(), words.collect()))
}

fn find(name: &str) -> Option<&'static Entry> {
    COMMANDS.iter().find(|entry| entry.name == name)
}

fn prepare(matches: &ArgMatches) -> Result<Format, Error> {
    let Cli { format, verbose } = Cli::from_arg_matches(matches).map_err(Error::input)?;
    console::start_logging(verbose);
    Ok(format)
}

/// Tells the user of an error.
fn exit_code(finished: Result<(), Error>) -> u8 {
    finished
        .inspect_err(|error| console::tell(format_args!("error: {error}")))
        .map_or_else(|error| error.exit_code(), |()| 0)
}

/// Every subcommand and flag. A program's `extra` subcommand takes the place of ours of that name.
pub fn grammar(extra: &[clap::Command]) -> clap::Command {
    let own =
        COMMANDS.iter().filter(|entry| extra.iter().all(|other| other.get_name() != entry.name));
    let own = own.map(|entry| (entry.declare)(clap::Command::new(entry.name)));
    let all = own.chain(extra.iter().cloned()).enumerate();
    Cli::command().subcommands(all.map(|(place, command)| command.display_order(place)))
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_two_flags_clash() {
        super::grammar(&[]).debug_assert();
    }
}
