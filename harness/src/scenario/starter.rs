//! The scenario that `init` writes: its logs and sites, among comments that show what else can be set.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::{Value, json};

use super::loaded::Scenario;
use super::spec::{LicenseTable, SiteTable, Trace, commented, inline, seen_from, table_text};
use super::workload::dates_at;
use crate::Error;
use crate::logs::Log;
use crate::output::{count, duration};

const TOP: &str = r#"# A Gridweave scenario. Check each site's cores, then run:
#
#   gridweave compare THIS_FILE
#
# To use a setting that is commented out, remove its `#`.

format = 1
seed = 1
# queue = "easy"      # how sites serve their queues: "fcfs", "easy" or "conservative"
# load_factor = 1.2   # jobs arrive this many times as fast
# warm_up = "2d"      # jobs submitted this soon after the first run, but are not measured
"#;

const CLOCK: &str = r#"# clock = "own"       # start the logs together, whatever their dates
"#;

const SITE_SETTINGS: &str = r#"# speed = 1.0         # a job's runtime here is its runtime divided by this
# price = 1.0         # of a core-hour
# queue = "fcfs"      # if it differs from the other sites
"#;

const BOTTOM: &str = r#"
# [network]
# latency = "20ms"

# The policies of `gridweave run`. `gridweave list` shows all, with their parameters.
# [scheduler]
# type = "least-wait"

# [discovery]
# type = "directory"

# [mutex]
# type = "central"
"#;

impl Scenario {
    /// The text of a scenario that has only logs, for a file at `place`. A site with a cluster is written
    /// out, so that the text needs its folder only if that excuses some job.
    pub(crate) fn starter(&self, place: Option<&Path>) -> Result<String, Error> {
        let mut text = format!("{TOP}{}", if self.logs().len() > 1 { CLOCK } else { "" });
        for (trace, log) in self.spec.traces().zip(self.logs()) {
            let (name, file) =
                (trace.site.clone().or(trace.name.clone()), seen_from(place, &trace.trace));
            text += &workload(&Trace { trace: file, name, ..trace.clone() }, log)?;
        }
        let (tables, sites, excused) =
            (self.spec_with_all_sites().site, self.sites(), self.excused());
        for (index, (mut table, site)) in tables.into_iter().zip(sites).enumerate() {
            if site.cluster.is_some() {
                let folder =
                    table.cluster.filter(|_| excused.get(index).is_some_and(|own| own.is_needed));
                table = SiteTable::of(site, dates_at(&self.plan.workloads.replays, index));
                table.change_because(
                    "some logged jobs break its rules, and run all the same",
                    |table| {
                        table.recorded_cluster = folder.map(|folder| seen_from(place, &folder));
                    },
                );
            }
            text += &format!("\n[[site]]\n{}", table_text(&table, &table.comments)?);
            if index == 0 && site.cluster.is_none() {
                text += SITE_SETTINGS;
            }
            for license in LicenseTable::all(site) {
                text += &format!("\n[[license]]\n{}", table_text(&license, &BTreeMap::new())?);
            }
        }
        text += BOTTOM;
        if sites.len() > 1 {
            let name = inline(&json!(sites[0].name));
            text +=
                &format!("\n# [[fault]]\n# at = \"1d\"\n# duration = \"2h\"\n# crash = {name}\n");
        }
        Ok(text)
    }
}

fn workload(trace: &Trace, log: &Log) -> Result<String, Error> {
    if trace.trace.to_str().is_none() {
        let cause = "a scenario holds only paths in UTF-8: rename it";
        return Err(Error::input(format!("{}: {cause}", log.name())));
    }
    let span = duration((log.last_submit() - log.first_submit()).as_secs_f64());
    let start = log.date(log.first_submit());
    let start = start.map_or(String::new(), |date| format!(" from {}", date.strftime("%F")));
    let mut text = format!(
        "\n# {}, {} jobs over {span}{start}. The path is relative to this file.\n[[workload]]\n{}",
        log.kind(),
        count(log.jobs().len() as u64),
        table_text(trace, &BTreeMap::new())?
    );
    let mut offer = |key: &str, value: Value, remark: &str| {
        text += &commented(&format!("# {key} = {}", inline(&value)), remark);
    };
    if trace.options.from.is_none() {
        offer("from", "0d".into(), "keep the jobs from this date, or this long after the start");
    }
    if trace.options.until.is_none() {
        offer("until", "30d".into(), "and before this");
    }
    if trace.options.locks.is_empty() && trace.site.is_none() && log.licenses().next().is_some() {
        offer("locks", log.licenses().collect(), "keep only those that have a single seat");
    }
    Ok(text)
}
