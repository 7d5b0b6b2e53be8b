//! A request as a line for a shell, which a report shows and Slurm's jobs run.

use std::path::Path;

/// The command line that gives the same results as `words`, which begin with the program.
pub(super) fn repeat_command(words: &[String]) -> String {
    let path = Path::new(words.first().map_or("", String::as_str));
    let program = match path.file_stem().unwrap_or_default().to_string_lossy() {
        name if name == "xtask" => "cargo xtask".into(),
        name => quote(&*name),
    };
    format!("{program} {}", deciding_arguments(words).join(" "))
}

/// The words after the program, each quoted, but for those that change no result.
pub(super) fn deciding_arguments(words: &[String]) -> Vec<String> {
    const WITH_VALUE: [&str; 6] =
        ["--out", "--runs", "--threads", "--shard", "--shards", "--format"];
    let mut words = words.iter().skip(1).map(String::as_str).take_while(|&word| word != "--");
    let mut kept = Vec::new();
    while let Some(word) = words.next() {
        match word.split_once('=') {
            None if WITH_VALUE.contains(&word) => _ = words.next(),
            None if ["--slurm", "--sites"].contains(&word) => {}
            Some((flag, _)) if WITH_VALUE.contains(&flag) => {}
            _ => kept.push(quote(word)),
        }
    }
    kept
}

/// One word for a POSIX shell.
pub(super) fn quote(word: impl AsRef<Path>) -> String {
    let word = word.as_ref().to_string_lossy();
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "+,-./:=@_".contains(c);
    if !word.is_empty() && word.chars().all(is_plain) {
        return word.into_owned();
    }
    shlex::try_quote(&word).expect("an argument holds no NUL").into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_command_to_repeat_keeps_only_what_decides_the_results() {
        let line = "target/xtask --format json compare a.toml --out=o --seeds 3 --shards 2 --slurm -- -p x";
        let words = Vec::from_iter(line.split(' ').map(String::from));
        assert_eq!(repeat_command(&words), "cargo xtask compare a.toml --seeds 3");
    }
}
