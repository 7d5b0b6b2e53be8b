//! Keeping a part of a log.

use super::*;

const LOG: &str = "JobID|Cluster|Partition|User|Submit|Elapsed|NCPUS|State
1|lab|cpu|ann|2025-03-01T00:00:00|01:00|1|COMPLETED
2|lab|gpu|bob|2025-03-02T00:00:00|01:00|1|COMPLETED
3|lab|cpu|bob|2025-03-03T00:00:00|01:00|1|COMPLETED
4|lab|big|eve|2025-03-04T00:00:00|01:00|1|COMPLETED
";

#[test]
fn a_window_holds_its_start_and_not_its_end() {
    for window in [
        "from = '2025-03-02'\nuntil = '2025-03-04'",
        "from = '1d'\nuntil = '72h'",
        "from = 1740873600\nuntil = '4 March 2025'",
    ] {
        let log = try_read(LOG, window).unwrap();
        assert_eq!(ids(&log), ["2", "3"], "{window}");
        assert_eq!(skipped(&log), [("outside_window", 2, 2)]);
    }
}

#[test]
fn filters_keep_the_named_partitions_and_users() {
    assert_eq!(ids(&try_read(LOG, "partition = 'cpu,big'").unwrap()), ["1", "3", "4"]);
    let log = try_read(LOG, "partition = 'cpu'\nuser = ['bob', 'eve']").unwrap();
    assert_eq!(ids(&log), ["3"]);
    assert_eq!(skipped(&log), [("other_partition", 2, 3), ("other_user", 1, 2)]);
}

#[test]
fn an_swf_partition_goes_by_its_name_or_its_number() {
    for filter in ["partition = 'south'", "partition = 2"] {
        let log = try_read(case_text("jobs.swf"), filter).unwrap();
        assert_eq!(ids(&log), ["2", "7"]);
        assert_eq!(log.header_cores(), None, "the header's size is that of all partitions");
    }
}

#[test]
fn partitions_can_be_the_sites() {
    assert_eq!(site_names(&read(LOG)), ["lab"]);
    assert_eq!(site_names(&try_read(LOG, "site_by = 'partition'").unwrap()), ["big", "cpu", "gpu"]);
}

#[test]
fn a_selection_that_leaves_nothing_says_why() {
    assert!(refusal(LOG, "partition = 'cpus'").contains("did you mean `cpu`?"));
    assert!(refusal(LOG, "from = '2026-01-01'").contains("3d after 2025-03-01"));
    assert!(refusal(LOG, "from = 'soon'").contains("`from`: `soon` is not a date"));
    assert!(refusal(case_text("jobs.csv"), "until = '2025-01-01'").contains("has no dates"));
}
