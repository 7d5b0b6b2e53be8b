//! Real logs. The expected figures were added up from the files with awk and Python.

use gridweave_harness::logs::Kind;

use super::*;
use crate::support::{gridweave, trace};

#[track_caller]
fn real(name: &str) -> Log {
    logs::read(Path::new(&trace(name)), &ReadOptions::default()).unwrap()
}

#[test]
#[cfg_attr(not(traces), ignore = "needs GRIDWEAVE_TRACES")]
fn the_archive_s_logs_have_their_jobs_work_and_waits() {
    for (name, count, work, sites, wait, cores) in [
        ("swf/HPC2N-2002-2.1-cln", 202_876, 15_618_908_158_u64, 2, Some(54_111.59), Some(240)),
        ("swf/LCG", 188_041, 1_502_530_759, 170, None, Some(24_515)),
        ("swf/METACENTRUM-2009-2", 103_656, 4_463_326_464, 14, Some(29_102.64), None),
        ("swf/RICC-2010-2", 447_794, 96_225_153_150, 1, Some(15_970.52), Some(8192)),
        ("published/CTC-SP2.pyss-easy", 77_199, 8_279_369_703, 2, Some(14_272.59), Some(338)),
        ("published/KTH-SP2.pyss-easy", 28_481, 2_013_209_080, 2, Some(6_836.87), Some(100)),
    ] {
        let log = real(&format!("{name}.swf.gz"));
        assert_eq!((log.jobs().len(), log.sites().len(), log.skipped()), (count, sites, &[][..]));
        assert_eq!((core_seconds(&log), mean_wait(&log)), (work as f64, wait), "{name}");
        assert_eq!(log.header_cores().map(|cores| cores.0), cores, "{name}");
    }
}

#[test]
#[cfg_attr(not(traces), ignore = "needs GRIDWEAVE_TRACES")]
fn thunder_s_incomplete_rows_are_counted() {
    let log = real("swf/LLNL-Thunder-2007-1.1-cln.swf.gz");
    assert_eq!((log.jobs().len(), core_seconds(&log)), (118_791, 44_915_595_664.0));
    let reasons: Vec<_> = skipped(&log).into_iter().map(|(why, count, _)| (why, count)).collect();
    assert_eq!(reasons, [("no_submit_time", 1190), ("no_width", 1058)]);
}

#[test]
#[cfg_attr(not(traces), ignore = "needs GRIDWEAVE_TRACES")]
fn xdmod_s_columns_are_known_without_a_header() {
    let log = real("sacct/xdmod-pozidriv.log.gz");
    assert_eq!((log.kind(), site_names(&log)), (Kind("sacct"), vec!["pozidriv"]));
    assert_eq!((log.rows_read(), log.jobs().len()), (11_704, 11_285));
    assert_eq!((core_seconds(&log), mean_wait(&log)), (259_143_395.0, Some(6687.76)));
    assert!(matches!(skipped(&log)[..], [("never_started", 419, _)]));
}

#[test]
#[cfg_attr(not(traces), ignore = "needs GRIDWEAVE_TRACES")]
fn sacct_s_json_reads_from_slurm_21_and_23() {
    let log = real("sacct/sarc-21.8.8.json");
    assert_eq!(jobs(&log), [job("55978384", 0.0, 86_301.0, 86_400.0, 4)]);

    let newer = trace("sacct/sarc-23.11.5.json");
    let summary = gridweave(["inspect", &newer, "--format", "json"]).json();
    assert_eq!(summary["jobs"], 0);
    assert_eq!(summary["skipped"], serde_json::json!({"running": 1}));
    // Its only job is still running, so it is made to end.
    let text = std::fs::read_to_string(newer).unwrap();
    let ended = text.replace("RUNNING", "COMPLETED").replace("\"end\": 0", "\"end\": 1715954185");
    assert_eq!(jobs(&read(ended)), [job("4", 0.0, 102_228_976.0, 432_000.0, 4)]);
}

#[test]
#[cfg_attr(not(traces), ignore = "needs GRIDWEAVE_TRACES")]
fn batsim_s_own_workloads_read() {
    let log = real("batsim/test_batsim_paper_workload_seed1.json");
    assert_eq!((log.jobs().len(), log.header_cores().unwrap().0), (800, 32));
    assert!((core_seconds(&log) - 256_361.954).abs() < 1e-6);
    let log = real("batsim/test_walltime.json");
    assert_eq!((core_seconds(&log), skipped(&log)), (220.0, vec![("no_runtime", 22, 27)]));
}

#[test]
#[cfg_attr(not(traces), ignore = "needs GRIDWEAVE_TRACES")]
fn torque_s_accounting_has_its_jobs() {
    let log = real("pbs/torque-2016.log.gz");
    assert_eq!((log.kind(), log.jobs().len()), (Kind("PBS"), 5004));
    assert_eq!((core_seconds(&log), mean_wait(&log)), (5_648_832_266.0, Some(837.60)));
    assert!(matches!(
        skipped(&log)[..],
        [("running", ..), ("never_started", 1340, _), ("duplicate", 1, _)]
    ));
}

#[test]
#[cfg_attr(not(traces), ignore = "needs GRIDWEAVE_TRACES")]
fn public_data_sets_need_no_options() {
    for (name, count, wait) in [
        ("eagle-2019", 1000, 345.0),
        ("theta-2023", 23_387, 28_801.0),
        ("philly-2017", 82_247, 867.0),
    ] {
        let log = real(&format!("csv/{name}.csv.gz"));
        assert_eq!(
            (log.jobs().len(), mean_wait(&log).map(f64::round)),
            (count, Some(wait)),
            "{name}"
        );
    }
}
