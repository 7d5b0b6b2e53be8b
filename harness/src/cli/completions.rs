//! `gridweave completions`, which is about the command line itself.

use clap_complete::Shell;
use serde_json::json;

use crate::render::report::ShortReport;

/// Print a shell completion script
#[derive(Debug, clap::Args)]
#[command(after_help = "For bash, add this to ~/.bashrc:\n  source <(gridweave completions bash)")]
pub(super) struct Request {
    /// The shell that will read the script
    shell: Shell,
    /// The program to complete, if it is a plugin's own binary
    #[arg(long, value_name = "NAME", default_value = "gridweave", value_parser = program_name)]
    program: String,
}

impl Request {
    pub(super) fn script(self, mut grammar: clap::Command) -> ShortReport {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut grammar, self.program, &mut script);
        let text = String::from_utf8_lossy(&script).into_owned();
        ShortReport { document: json!({"format": 1, "script": text}), text, table: None }
    }
}

fn program_name(name: &str) -> Result<String, &'static str> {
    let is_word = |word: &str| !word.is_empty() && word.chars().all(char::is_alphanumeric);
    match name.split(['-', '_']).all(is_word) {
        true => Ok(name.to_owned()),
        false => Err("must be words of letters and digits, joined by `-` or `_`"),
    }
}
