//! How to read a log, as flags and as the keys of a scenario's workload.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::input::{DateOrder, OneOrMore, Word, word, words};

/// Which jobs of a log to keep, and what its content does not tell.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, clap::Args)]
#[serde(default, deny_unknown_fields)]
#[command(next_help_heading = "Reading logs")]
#[non_exhaustive]
pub struct ReadOptions {
    /// Keep jobs submitted at or after this date, or this long after the log's start
    #[serde(deserialize_with = "word", skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<Word>")]
    #[arg(long, value_name = "WHEN")]
    pub from: Option<String>,
    /// Keep jobs submitted before this date, or less than this long after the log's start
    #[serde(deserialize_with = "word", skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<Word>")]
    #[arg(long, value_name = "WHEN")]
    pub until: Option<String>,
    /// Keep only the jobs of these partitions
    #[serde(deserialize_with = "words", skip_serializing_if = "Vec::is_empty")]
    #[schemars(with = "OneOrMore<Word>")]
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    pub partition: Vec<String>,
    /// Keep only the jobs of these users
    #[serde(deserialize_with = "words", skip_serializing_if = "Vec::is_empty")]
    #[schemars(with = "OneOrMore<Word>")]
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    pub user: Vec<String>,
    /// The Slurm licenses that one job may hold at a time
    #[serde(deserialize_with = "words", skip_serializing_if = "Vec::is_empty")]
    #[schemars(with = "OneOrMore<Word>")]
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    pub locks: Vec<String>,
    /// Keep these other columns of CSV or sacct, such as `name`, for policies to read
    #[serde(deserialize_with = "words", skip_serializing_if = "Vec::is_empty")]
    #[schemars(with = "OneOrMore<Word>")]
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',')]
    pub keep: Vec<String>,
    /// What makes a site: each cluster (the default), or each partition
    #[serde(skip_serializing_if = "Option::is_none")]
    #[arg(long, value_name = "COLUMN")]
    pub site_by: Option<SiteBy>,
    /// The columns of a file without a header, as given to `sacct --format`
    #[serde(deserialize_with = "words", skip_serializing_if = "Vec::is_empty")]
    #[schemars(with = "OneOrMore<Word>")]
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    pub columns: Vec<String>,
    /// What was given to `sacct --delimiter`, if the file does not show it
    #[serde(skip_serializing_if = "Option::is_none")]
    #[arg(long, value_name = "TEXT")]
    pub delimiter: Option<String>,
    /// The time zone of dates without an offset, such as Europe/Prague; UTC by default
    #[serde(skip_serializing_if = "Option::is_none")]
    #[arg(long, value_name = "ZONE")]
    pub timezone: Option<String>,
    /// How to read a date such as 01/02/2024, if the file does not show it
    #[serde(skip_serializing_if = "Option::is_none")]
    #[arg(long, value_name = "ORDER")]
    pub date_order: Option<DateOrder>,
    /// The encoding of a file without a byte-order mark, such as latin2; UTF-8 by default
    #[serde(skip_serializing_if = "Option::is_none")]
    #[arg(long, value_name = "LABEL")]
    pub encoding: Option<String>,
    /// Stop at a row that is malformed or lacks a needed value, instead of skipping it
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    #[arg(long)]
    pub strict: bool,
}

/// The column that names a job's home site.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum SiteBy {
    /// The cluster of sacct, the origin of GWF, the `site` of CSV, the partition of SWF
    Cluster,
    /// The partition
    Partition,
}

impl ReadOptions {
    /// The keys that these options take in a scenario.
    pub(crate) const KEYS: [&str; 13] = [
        "from",
        "until",
        "partition",
        "user",
        "locks",
        "keep",
        "site_by",
        "columns",
        "delimiter",
        "timezone",
        "date_order",
        "encoding",
        "strict",
    ];

    /// These options, but with each that `flags` sets taken from there.
    pub(crate) fn overridden_by(&self, flags: &Self) -> Self {
        let one =
            |own: &Option<String>, flag: &Option<String>| flag.as_ref().or(own.as_ref()).cloned();
        let many =
            |own: &[String], flag: &[String]| if flag.is_empty() { own } else { flag }.to_vec();
        Self {
            from: one(&self.from, &flags.from),
            until: one(&self.until, &flags.until),
            partition: many(&self.partition, &flags.partition),
            user: many(&self.user, &flags.user),
            locks: many(&self.locks, &flags.locks),
            keep: many(&self.keep, &flags.keep),
            site_by: flags.site_by.or(self.site_by),
            columns: many(&self.columns, &flags.columns),
            delimiter: one(&self.delimiter, &flags.delimiter),
            timezone: one(&self.timezone, &flags.timezone),
            date_order: flags.date_order.or(self.date_order),
            encoding: one(&self.encoding, &flags.encoding),
            strict: flags.strict || self.strict,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_keys_are_those_of_the_schema() {
        let schema = schemars::schema_for!(ReadOptions);
        let properties = schema.get("properties").unwrap().as_object().unwrap();
        assert!(properties.keys().eq(ReadOptions::KEYS));
    }
}
