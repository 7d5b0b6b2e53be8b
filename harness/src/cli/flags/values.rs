//! The library's enums as the values of flags.

use super::value_enum;
use crate::logs::{DateOrder, SiteBy};
use crate::scenario::Clock;
use crate::scenario::measure::Measure;

value_enum!(Clock {
    Common = "common": "As they happened, by their dates",
    Own = "own": "Each from its own first job",
});

value_enum!(DateOrder {
    Dmy = "dmy": "Day, month, year",
    Mdy = "mdy": "Month, day, year",
});

value_enum!(SiteBy {
    Cluster = "cluster": "The cluster of sacct, the origin of GWF, the `site` of CSV, the partition of SWF",
    Partition = "partition": "The partition",
});

value_enum!(Measure {
    Wait = "wait" | "mean-wait" | "wait_s": "The mean wait, in seconds",
    P50 = "p50": "The median wait, in seconds",
    P95 = "p95": "The 95th percentile of waits, in seconds",
    P99 = "p99": "The 99th percentile of waits, in seconds",
    MaxWait = "max-wait": "The longest wait, in seconds",
    Slowdown = "slowdown" | "bounded-slowdown" | "bounded_slowdown": "The mean bounded slowdown",
    Utilization = "utilization": "The share of all cores' time that was used",
    Makespan = "makespan" | "makespan_s": "Seconds from the first submission to the last end",
    Cost = "cost": "What all jobs paid",
    Fairness = "fairness": "Jain's index of the sites' mean bounded slowdowns: 1 if all fare alike",
    Messages = "messages": "Messages for each job submitted",
    DeadlineMisses = "deadline-misses" | "deadline_misses": "Jobs that missed their deadline",
    LockWait = "lock-wait" | "lock_wait_s": "The mean wait for locks, in seconds",
    Undone = "undone": "Jobs that were rejected or failed",
    WorstSite = "worst-site" | "worst_site_wait_s": "The highest mean wait of any site's jobs, in seconds",
    SiteLoss = "site-loss" | "site_loss_s": "The most that any site's mean wait exceeds its own alone, in seconds",
} but not Self::Reported | Self::MostReported);

#[cfg(test)]
mod tests {
    use clap::ValueEnum;

    use super::*;

    #[test]
    fn the_list_of_measures_is_whole_and_in_order() {
        assert_eq!(Measure::ALL, Measure::value_variants());
    }
}
