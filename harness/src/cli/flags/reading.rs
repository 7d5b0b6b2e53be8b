//! The flags that say how to read a log.

use clap::{ArgMatches, Args, Command, FromArgMatches, Id};

use crate::logs::{DateOrder, ReadOptions, SiteBy};

#[derive(Args)]
#[command(next_help_heading = "Reading logs")]
#[group(id = "ReadOptions")]
struct ReadFlags {
    /// Keep jobs submitted at or after this date, or this long after the log's start
    #[arg(long, value_name = "WHEN")]
    from: Option<String>,
    /// Keep jobs submitted before this date, or less than this long after the log's start
    #[arg(long, value_name = "WHEN")]
    until: Option<String>,
    /// Keep only the jobs of these partitions
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    partition: Vec<String>,
    /// Keep only the jobs of these users
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    user: Vec<String>,
    /// The Slurm licenses that one job may hold at a time
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    locks: Vec<String>,
    /// What makes a site: each cluster (the default), or each partition
    #[arg(long, value_name = "COLUMN")]
    site_by: Option<SiteBy>,
    /// The columns of a file without a header, as given to `sacct --format`
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    columns: Vec<String>,
    /// What was given to `sacct --delimiter`, if the file does not show it
    #[arg(long, value_name = "TEXT")]
    delimiter: Option<String>,
    /// The time zone of dates without an offset, such as Europe/Prague; UTC by default
    #[arg(long, value_name = "ZONE")]
    timezone: Option<String>,
    /// How to read a date such as 01/02/2024, if the file does not show it
    #[arg(long, value_name = "ORDER")]
    date_order: Option<DateOrder>,
    /// The encoding of a file without a byte-order mark, such as latin2; UTF-8 by default
    #[arg(long, value_name = "LABEL")]
    encoding: Option<String>,
    /// Stop at a row that is malformed or lacks a needed value, instead of skipping it
    #[arg(long)]
    strict: bool,
}

/// An option without a flag, or a flag without an option, does not compile.
macro_rules! convert {
    ($from:ident => $to:ident) => {
        impl From<$from> for $to {
            fn from(from: $from) -> Self {
                Self {
                    from: from.from,
                    until: from.until,
                    partition: from.partition,
                    user: from.user,
                    locks: from.locks,
                    site_by: from.site_by,
                    columns: from.columns,
                    delimiter: from.delimiter,
                    timezone: from.timezone,
                    date_order: from.date_order,
                    encoding: from.encoding,
                    strict: from.strict,
                }
            }
        }
    };
}

convert!(ReadFlags => ReadOptions);
convert!(ReadOptions => ReadFlags);

impl Args for ReadOptions {
    fn group_id() -> Option<Id> {
        ReadFlags::group_id()
    }

    fn augment_args(command: Command) -> Command {
        ReadFlags::augment_args(command)
    }

    fn augment_args_for_update(command: Command) -> Command {
        ReadFlags::augment_args_for_update(command)
    }
}

impl FromArgMatches for ReadOptions {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        ReadFlags::from_arg_matches(matches).map(Self::from)
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        let mut flags = ReadFlags::from(self.clone());
        flags.update_from_arg_matches(matches)?;
        *self = flags.into();
        Ok(())
    }
}
