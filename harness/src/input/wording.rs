//! Showing users' text in messages.

use crate::output::printable;

/// The most characters of a value that a message repeats.
const SHOWN: usize = 60;

/// `text` in backquotes, shortened, and with control codes escaped so that a terminal shows them.
pub(crate) fn quoted(text: &str) -> String {
    let more = if text.chars().nth(SHOWN).is_some() { "..." } else { "" };
    format!("`{}{more}`", printable(&text.chars().take(SHOWN).collect::<String>()))
}

/// What to say after an unknown name: the nearest valid one, if any is near, and the valid ones.
pub(crate) fn did_you_mean<S: AsRef<str>>(
    word: &str,
    names: impl IntoIterator<Item = S>,
) -> String {
    const LISTED: usize = 30;
    let names: Vec<S> = names.into_iter().collect();
    let word: String = word.to_lowercase().chars().take(SHOWN).collect();
    let nearest = names
        .iter()
        .map(|name| (strsim::jaro_winkler(&word, &name.as_ref().to_lowercase()), name.as_ref()))
        .filter(|(likeness, _)| *likeness > 0.8)
        .max_by(|a, b| a.0.total_cmp(&b.0));
    let mut valid: Vec<_> = names.iter().take(LISTED).map(|name| quoted(name.as_ref())).collect();
    if names.len() > LISTED {
        valid.push(format!("and {} more", names.len() - LISTED));
    }
    let valid = valid.join(", ");
    match nearest {
        _ if names.is_empty() => "there are none to choose from".to_owned(),
        Some((_, name)) => format!("did you mean {}? The valid names are {valid}", quoted(name)),
        None => format!("the valid names are {valid}"),
    }
}
