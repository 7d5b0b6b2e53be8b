//! A request from keyword arguments. They are read by the declaration that reads the flags, so both
//! have the same names, defaults, limits and messages.

use super::context::Context;
use crate::Error;
use crate::scenario::Scenario;

/// The value of a keyword argument.
#[derive(Debug, Clone)]
pub enum Keyword {
    /// For an option that takes no value.
    Switch,
    /// Each as the option's parser reads it.
    Values(Vec<String>),
}

/// The request whose fields have these values, and the arguments that would repeat it in a shell.
///
/// A keyword is its flag's name with `_` for `-`. One more `_` may follow, as in `from_`.
pub fn from_keywords<R: clap::Args>(
    keywords: &[(String, Keyword)],
) -> Result<(R, Vec<String>), Error> {
    let grammar = R::augment_args(clap::Command::new("gridweave").no_binary_name(true));
    let arguments = arguments(&grammar, keywords);
    let matches = grammar.try_get_matches_from(&arguments).map_err(cause)?;
    Ok((R::from_arg_matches(&matches).map_err(cause)?, arguments))
}

/// The scenario that `run` would replay with these keywords.
pub fn scenario_from_keywords(
    keywords: &[(String, Keyword)],
    cx: &Context,
) -> Result<Scenario, Error> {
    cx.load(&from_keywords(keywords)?.0)
}

fn arguments(grammar: &clap::Command, keywords: &[(String, Keyword)]) -> Vec<String> {
    let (mut files, mut flags, mut last) = (Vec::new(), Vec::new(), Vec::new());
    for (name, keyword) in keywords {
        let flag = format!("--{}", name.trim_end_matches('_').replace('_', "-"));
        let Keyword::Values(values) = keyword else {
            flags.push(flag);
            continue;
        };
        match grammar.get_positionals().find(|argument| argument.get_id() == name) {
            None => flags.extend(values.iter().map(|value| format!("{flag}={value}"))),
            Some(argument) if argument.is_last_set() => {
                last = [&["--".into()], &values[..]].concat()
            }
            Some(_) => files.extend(values.iter().map(|path| match path.starts_with('-') {
                true => format!("./{path}"),
                false => path.clone(),
            })),
        }
    }
    [files, flags, last].concat()
}

/// What clap says, without its advice for a shell.
fn cause(error: clap::Error) -> Error {
    let text = error.render().to_string();
    let lines = text
        .lines()
        .take_while(|line| !line.starts_with("Usage:") && !line.starts_with("For more"));
    Error::input(Vec::from_iter(lines).join("\n").trim().trim_start_matches("error: "))
}
