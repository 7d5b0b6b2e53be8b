//! Filling templates so that names stay text.
//!
//! A string may stand bare only if it is a plain word, which means the same in every syntax. Any other must
//! pass the filter of its file's syntax, or the site's files are refused.

use std::fmt::Write as _;

use gridweave_core::{Limits, Terms};
use minijinja::syntax::SyntaxConfig;
use minijinja::{AutoEscape, Environment, ErrorKind, UndefinedBehavior, Value, context};

use super::change::{SiteChange, label};
use crate::input::quoted;
use crate::output::{printable, printable_json};

/// How every checklist begins. A later study knows its own files by it.
pub(super) const HEADING: &str = "# Gridweave's checklist for ";
pub(super) const CHECKLIST: &str = "README.md";

/// Why a site's files cannot be written.
#[derive(Debug)]
pub(super) struct Unwritable(pub(super) String);

impl From<minijinja::Error> for Unwritable {
    fn from(error: minijinja::Error) -> Self {
        let first = std::iter::successors(Some(&error), |&own| {
            std::error::Error::source(own).and_then(|source| source.downcast_ref())
        });
        let cause = first.last().unwrap_or(&error);
        Self(cause.detail().map_or_else(|| cause.to_string(), Into::into))
    }
}

/// A name that needs no quotes in any batch system's syntax.
pub(super) fn word(name: &str) -> Result<&str, Unwritable> {
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "_.-@".contains(letter);
    match name.chars().all(is_plain) && !name.is_empty() && !name.starts_with('-') {
        true => Ok(name),
        false => Err(Unwritable(format!(
            "the batch system cannot take the name {}, which must be of letters, digits and `_.-@`",
            printable(&quoted(name))
        ))),
    }
}

/// The files of one site for one option.
pub(super) struct Files<'a> {
    templates: &'a Environment<'static>,
    /// What every template knows.
    common: Value,
    pub(super) written: Vec<(&'static str, String)>,
}

impl<'a> Files<'a> {
    /// `is_advised` is false for a way to share that the study did not choose.
    pub(super) fn new(
        templates: &'a Environment<'static>,
        (option, is_advised): (&str, bool),
        change: &SiteChange<'_>,
    ) -> Self {
        let SiteChange { site, member, .. } = change;
        let common = context! {
            heading => Value::from_safe_string(HEADING.into()),
            option,
            option_label => label(option),
            is_advised,
            site => &*site.name,
            label => &*member.label,
            cluster => &*member.cluster,
            is_new => change.today.is_none(),
            extra_cores => change.extra_cores(),
            shares => change.shares(),
            hosts => change.hosts(),
            has_dates => site.joins.or(site.leaves).is_some(),
            peers => change.peers().map(|(.., peer)| &*peer.cluster).collect::<Value>(),
            cap => amounts(&site.guest_limits()),
            reclaims => change.hosts() && site.sharing.reclaim_after.is_some(),
            pins => pins(&site.sharing),
            elastic => site.elastic.map(|own| context! {
                boot_s => own.boot.as_secs_f64().ceil() as u64,
                idle_s => own.idle.as_secs_f64().ceil() as u64,
            }),
        };
        Self { templates, common, written: Vec::new() }
    }

    pub(super) fn fill(
        &mut self,
        name: &'static str,
        template: &str,
        own: &Value,
    ) -> Result<(), Unwritable> {
        let context = minijinja::value::merge_maps([self.common.clone(), own.clone()]);
        self.written.push((name, self.templates.render_named_str(name, template, context)?));
        Ok(())
    }
}

fn amounts(limits: &Limits) -> Value {
    context! { cores => limits.cores, gpus => limits.gpus, mebibytes => limits.memory.map(|own| own.0 >> 20) }
}

fn pins(terms: &Terms) -> Value {
    let list = |names: &std::collections::BTreeSet<String>| Value::from_iter(names.iter().cloned());
    let mut free = Terms::default();
    (free.remote_slowdown, free.lend_at_most, free.reclaim_after) =
        (terms.remote_slowdown, terms.lend_at_most, terms.reclaim_after);
    context! {
        any => *terms != free,
        share => terms.movable,
        movable_users => terms.movable_users.as_ref().map(list),
        movable_partitions => terms.movable_partitions.as_ref().map(list),
        users => list(&terms.pinned_users),
        partitions => list(&terms.pinned_partitions),
        above_cores => terms.pinned_above_cores.map(|cores| cores.0),
    }
}

pub(super) fn environment() -> Result<Environment<'static>, minijinja::Error> {
    let mut templates = Environment::new();
    let mut syntax = SyntaxConfig::builder();
    templates.set_syntax(
        syntax.trim_blocks(true).lstrip_blocks(true).keep_trailing_newline(true).build()?,
    );
    templates.set_undefined_behavior(UndefinedBehavior::Strict);
    templates.set_auto_escape_callback(|_| AutoEscape::None);
    templates.set_formatter(|out, _, value| {
        let text = value.to_string();
        if !value.is_safe() && !value.is_number() {
            word(&text).map_err(|Unwritable(cause)| refusal(cause))?;
        }
        Ok(out.write_str(&text)?)
    });
    templates.add_filter("shell", |text: &str| {
        let quoted = shlex::try_quote(text).map_err(|_| refusal("a name holds a zero byte".into()));
        quoted.map(|quoted| Value::from_safe_string(quoted.into()))
    });
    templates.add_filter("lua", |text: &str| Value::from_safe_string(lua(text)));
    // Python and YAML read a string of JSON too.
    templates.add_filter("json", |text: &str| {
        Value::from_safe_string(printable_json(serde_json::Value::from(text).to_string()))
    });
    templates.add_filter("code", |text: &str| {
        Value::from_safe_string(format!("`{}`", printable(text).replace('`', "'")))
    });
    templates.add_template("introduction.md", include_str!("introduction.md.jinja"))?;
    templates.add_template("slurm.sh", include_str!("slurm/preamble.sh.jinja"))?;
    Ok(templates)
}

fn refusal(cause: String) -> minijinja::Error {
    minijinja::Error::new(ErrorKind::InvalidOperation, cause)
}

/// A literal of Lua 5.1, which spells any byte as three decimal digits.
fn lua(text: &str) -> String {
    let mut literal = String::from('"');
    for byte in text.bytes() {
        match byte.is_ascii_alphanumeric() || b"_.-@ ".contains(&byte) {
            true => literal.push(byte.into()),
            false => _ = write!(literal, "\\{byte:03}"),
        }
    }
    literal + "\""
}
