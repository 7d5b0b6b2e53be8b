//! Job files that others wrote.

use super::*;

/// Two jobs, a minute apart.
fn two() -> Vec<Job> {
    vec![job("a", 0.0, 90.0, 90.0, 8), job("b", 60.0, 1800.0, 1800.0, 2)]
}

#[test]
fn other_names_units_and_clocks_give_the_same_jobs() {
    for text in [
        "id,arrival_time,Duration in minutes,num_cores\na,0,1.5,8\nb,60,30,2",
        "id,submit_ms,runtime_ms,ncpus\na,0,90000,8\nb,60000,1800000,2",
        "id,submit,RuntimeHours,procs\na,1700000000000000,0.025,8\nb,1700000060000000,0.5,2",
        "id,submit,start,end,cores\na,1.7e12,1700000001000,1700000091000,8\nb,1700000060000,1700000060000,1700001860000,2",
        "job_id,submit,start,end,ncpus\na,0,10,100,8\nb,60,60,1860,2",
        "id,submit,runtime,cores\na,20240131235930,90,8\nb,20240201000030,1800,2",
        "id,submit,runtime,cores\na,202401312359,90,8\nb,20240201,1800,2",
        "id,submit,runtime,cores\na,20240131T235930,90,8\nb,20240201T000030,1800,2",
        "\"id\" \"submit\" \"runtime\" \"cores\"\n\"7\" \"a\" 0 90 8\n\"3\" \"b\" 60 1.8e+03 2",
        "id\tsubmit\truntime\tcores\n1\ta\t0\t90\t8\n2\tb\t60\t1800\t2",
        "\"id\",\"submit\",\"runtime\",\"cores\"\n\"first\",\"a\",0,90,8\n\"second\",\"b\",60,1800,2",
        "note,id,submit,runtime,cores\n\"one,\ntwo\",a,0,90,8\n,b,60,1800,2",
    ] {
        assert_eq!(try_read(text, "strict = true").map(|log| jobs(&log)), Ok(two()), "{text}");
    }
}

#[test]
fn names_say_nothing_of_how_numbers_and_dates_are_written() {
    let log = read("job_id,user,submit,runtime,cores\n\"4,7\",\"0,5\",0,1.250,1");
    assert_eq!(jobs(&log)[0].runtime, 1.25);
    assert!(
        refusal("submit,runtime,cores,note\n01/02/2024,1,1,31/01/2024", "")
            .contains("--date-order")
    );
}

#[test]
fn a_start_gives_the_recorded_wait_even_in_the_repeated_hour() {
    let text = "submit,start,end,cores\n2024-11-03 01:40,2024-11-03 01:10,2024-11-03 02:00,1";
    let log = try_read(text, "timezone = 'America/New_York'").unwrap();
    assert_eq!((mean_wait(&log), core_seconds(&log)), (Some(1800.0), 3000.0));
}

#[test]
fn a_stray_quote_never_swallows_a_row() {
    for rows in ["0,1,1,\"a\n0,2,1,b\"", "0,1,1,\"a\n0,2,1,b\n0,3,1,\"c\"", "0,1,1,\"a"] {
        let message = refusal(format!("submit,runtime,cores,note\n{rows}"), "");
        assert!(message.starts_with("log:2: a quote opens here"), "{message}");
    }
}

#[test]
fn the_columns_that_a_refusal_shows_read_the_file() {
    let text = "Job,Submit,Length (min),Node count\na,0,1.5,8\nb,60,30,2";
    let message = refusal(text, "");
    let columns = message.split_once("`--columns ").unwrap().1.trim_end_matches('`');
    assert_eq!(columns, "Job,Submit,runtime_min,cores");
    assert_eq!(
        jobs(&try_read(text, &format!("columns = '{columns}'\nstrict = true")).unwrap()),
        two()
    );
}

#[test]
fn a_log_of_another_layout_gets_the_columns_that_read_it() {
    for (text, expected) in [
        ("JobNo;When;Slots;Len\na;0;8;90\nb;60;2;1800", "job_id,submit,ncpus,runtime"),
        ("a 1700000000 90 8\nb 1700000060 1800 2", "job_id,submit,runtime,ncpus"),
        (
            "a|ann|2024-01-31T08:00:00|00:01:30|8|COMPLETED\nb|bob|2024-01-31T08:01:00|00:30:00|2|FAILED",
            "job_id,other,submit,elapsed,ncpus,state",
        ),
    ] {
        let message = refusal(text, "");
        let columns = message.split_once("`--columns ").unwrap().1.split('`').next().unwrap();
        assert_eq!(columns, expected);
        assert_eq!(jobs(&try_read(text, &format!("columns = '{columns}'")).unwrap()), two());
    }
}

#[test]
fn only_a_slip_of_the_hand_is_taken_for_a_column() {
    let warns = |name| {
        read(format!("submit,runtime,cores,{name}\n0,1,1,1"))
            .warnings()
            .concat()
            .contains("did you mean")
    };
    assert_eq!(["estimte", "estimat", "partiton"].map(warns), [true; 3]);
    assert_eq!(["state", "status", "name", "priority", "work_dir"].map(warns), [false; 5]);
}

#[test]
fn the_names_of_public_data_sets_read_as_their_authors_mean_them() {
    let expected = [job("a", 0.0, 1800.0, 3600.0, 8), job("b", 60.0, 900.0, 900.0, 2)];
    for text in [
        // PM100, whose limit is in minutes and whose `nodes` is a list.
        "job_id,submit_time,start_time,run_time,time_limit,nodes,num_nodes_alloc,num_cores_alloc\n\
         a,0,100,1800,60,[7 8],2,8\nb,60,60,900,4294967295,[9],1,2",
        // F-DATA.
        "jid,usr,cnumr,cnumat,nnuma,adt,sdt,edt,elpl,duration\n\
         a,u,1,8,2,2024-01-31 08:00:00+09,2024-01-31 08:01:40+09,2024-01-31 08:31:40+09,3600.0,1800.0\n\
         b,u,1,2,1,2024-01-31 08:01:00+09,2024-01-31 08:01:00+09,2024-01-31 08:16:00+09,0,900.0",
        // Acme, whose `queue` is the wait and whose `duration` may hold it.
        "job_id,node_num,cpu_num,submit_time,end_time,duration,queue,start_time,time_limit\n\
         a,2,8,0,1900,1900,100,100,01:00:00\nb,1,2,60,960,900,0,60,UNLIMITED",
    ] {
        let log = try_read(text, "strict = true").unwrap();
        let request = log.job(0).spec(gridweave_core::SiteId::new(0)).request.unwrap();
        assert_eq!((jobs(&log), mean_wait(&log)), (expected.to_vec(), Some(50.0)), "{text}");
        assert_eq!((request.nodes, request.partitions.len()), (Some(2), 0), "{text}");
    }
}

#[test]
fn a_limit_whose_unit_the_runtimes_do_not_show_is_left_out() {
    let log = read("submit,runtime,cores,time_limit\n0,30,1,60");
    assert!(
        log.warnings().concat().contains("`time_limit` is not used, since its unit is unclear")
    );
    assert_eq!(jobs(&read("submit,runtime,cores,time_limit\n0,30,1,NOT_SET"))[0].estimate, 30.0);
    assert_eq!(jobs(&read("submit,runtime,cores,time_limit\n0,3000,1,3600"))[0].estimate, 3600.0);
}
