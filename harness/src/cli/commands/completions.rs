//! `gridweave completions`.

use clap_complete::Shell;

use crate::cli::console::{self, Format};
use crate::{Error, cli};

#[derive(Debug, clap::Args)]
#[command(after_help = "For bash, add this to ~/.bashrc:\n  source <(gridweave completions bash)")]
pub(crate) struct Args {
    /// The shell that will read the script
    shell: Shell,
    /// The program to complete, if it is a plugin's own binary
    #[arg(long, value_name = "NAME", default_value = "gridweave", value_parser = program_name)]
    program: String,
}

pub(crate) fn execute(args: Args, format: Format) -> Result<(), Error> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut cli::grammar(), args.program, &mut script);
    let script = String::from_utf8_lossy(&script);
    match format {
        Format::Table => console::print_raw(&script),
        Format::Json => console::print_json(&serde_json::json!({"format": 1, "script": script})),
        Format::Csv => Err(Error::input("a completion script is no table: leave out `--format`")),
    }
}

fn program_name(name: &str) -> Result<String, &'static str> {
    let is_word = |word: &str| !word.is_empty() && word.chars().all(char::is_alphanumeric);
    match name.split(['-', '_']).all(is_word) {
        true => Ok(name.to_owned()),
        false => Err("must be words of letters and digits, joined by `-` or `_`"),
    }
}
