//! Comparisons on one machine, and on each of several logs.

use super::{Lab, list, names, number, row};

/// On two cores, job 2 waits for job 1 until 100 s. The waits of jobs 2, 3 and 4 are then
/// - 99, 1,098 and 1,097 s if none passes another;
/// - 99, 0 and 1,097 s under EASY, where only job 3 ends before job 2's reservation;
/// - 511, 0 and 9 s if the shortest goes first.
const LOG: &str = "submit,runtime,cores\n0,100,1\n1,1000,2\n2,10,1\n3,500,1\n";
const FCFS: f64 = 573.5;
const EASY: f64 = 299.0;
const SHORTEST: f64 = 130.0;

/// On one core the second job waits 90 s, whatever the queue.
const PAIR: &str = "submit,runtime,cores\n0,100,1\n10,100,1\n";

const MACHINE: &str = "compare --trace four.csv --cores 2";

fn lab() -> Lab {
    let lab = Lab::new();
    lab.write("four.csv", LOG);
    lab.write("[r&d]_100%.csv", PAIR);
    lab
}

fn waits(results: &serde_json::Value) -> Vec<(&str, f64)> {
    let waits = list(&results["ranking"]).iter().map(|row| number(&row["wait_s"]["mean"]));
    names(results).into_iter().zip(waits).collect()
}

#[test]
fn queues_and_orders_are_rows_of_one_ranking_named_for_what_differs() {
    let lab = lab();
    let both =
        lab.json(&format!("{MACHINE} --queue fcfs,easy --priority submit-order,shortest-first"));
    let expected = [
        ("fcfs + shortest-first", SHORTEST),
        ("easy + shortest-first", SHORTEST),
        ("easy + submit-order", EASY),
        ("fcfs + submit-order", FCFS),
    ];
    assert_eq!(waits(&both), expected);
    assert_eq!(row(&both, "fcfs + submit-order")["policies"]["queue"], "fcfs");
    assert_eq!(list(&both["references"]).len(), 1);

    let orders =
        lab.json(&format!("{MACHINE} --queue fcfs --priority submit-order,shortest-first"));
    assert_eq!(waits(&orders), [("shortest-first", SHORTEST), ("submit-order", FCFS)]);
    lab.write("s.toml", "workload = [{trace = 'four.csv'}]\nsite = [{name = 'a', cores = 2}]\ncompare.queue = ['fcfs', 'easy']");
    assert_eq!(waits(&lab.json("compare s.toml")), [("easy", EASY), ("fcfs", FCFS)]);
}

#[test]
fn with_no_list_a_machine_is_tried_with_each_queue_and_order_and_nothing_of_sharing_is_shown() {
    let lab = lab();
    let text = lab.run(&format!("{MACHINE} --out out")).success();
    for word in ["local", "least-wait", "pooled", "alone", "msgs/job", "cost", "front", "Pareto"] {
        assert!(!text.contains(word), "{word} in {text}");
    }
    assert!(text.contains("less than on the machine as given (5.0 min)"), "{text}");
    let results = lab.json(MACHINE);
    let all = waits(&results);
    for expected in [("fcfs", FCFS), ("easy", EASY), ("shortest-first", SHORTEST)] {
        assert!(all.contains(&expected), "{all:?}");
    }
    assert_eq!(lab.page_data("out")["is_federation"], false);
}

#[test]
fn the_baseline_may_be_an_order_or_a_queue() {
    let lab = lab();
    let results = lab.json(&format!(
        "{MACHINE} --priority submit-order,shortest-first,wfp --baseline shortest-first"
    ));
    assert_eq!(results["baseline"], "shortest-first");
    assert_eq!(number(&row(&results, "submit-order")["difference"]["mean"]), EASY - SHORTEST);
    let results = lab.json(&format!(
        "{MACHINE} --queue easy,fcfs --priority submit-order,wfp --baseline wfp+fcfs"
    ));
    assert_eq!(results["baseline"], "fcfs + wfp");
    let federated =
        lab.json("compare small.toml --queue easy,fcfs --priority submit-order,wfp --baseline wfp");
    assert_eq!(federated["baseline"], "local + easy + wfp");
}

#[test]
fn lists_of_queues_are_refused_where_they_make_no_sense() {
    let lab = lab();
    assert!(
        lab.run("run small.toml --queue fcfs,easy").refusal().contains("`compare` takes several")
    );
    let twice = lab.run(&format!("{MACHINE} --queue fcfs,easy --sweep queue=fcfs,easy")).refusal();
    assert!(twice.contains("sweep them or list them"), "{twice}");
    lab.write(
        "s.toml",
        "job = [{runtime = 1}]\nsite = [{name = 'a', cores = 2}]\ncompare.queue = ['esay']",
    );
    assert!(lab.run("compare s.toml").refusal().contains("unknown queue `esay`"));
    assert!(lab.run("compare small.toml --each-trace").refusal().contains("--trace"));
}

const EACH: &str =
    "compare --trace four.csv --trace [r&d]_100%.csv --cores 2,1 --queue fcfs,easy --each-trace";

#[test]
fn each_log_is_ranked_by_itself_whole_or_in_shards() {
    let lab = lab();
    let results = lab.json(EACH);
    assert_eq!(waits(&results), [("easy", EASY), ("fcfs", FCFS), ("fcfs", 45.0), ("easy", 45.0)]);
    assert_eq!(results["ranking"][2]["swept"]["trace"], "[r&d]_100%");
    let text = lab.run(EACH).success();
    let table = [
        "log           fcfs     easy",
        "four        573.50  *299.00",
        "[r&d]_100%  *45.00   *45.00",
    ];
    assert!(text.trim_end().ends_with(&table.join("\n")), "{text}");
    for shard in 0..2 {
        lab.run(&format!("{EACH} --shard {shard}/2 --out parts")).success();
    }
    assert_eq!(lab.json("merge parts"), results);
}

#[test]
fn the_table_of_logs_is_latex_in_which_names_stay_text() {
    let lines = [
        r"\begin{tabular}{lrr}",
        r"\hline",
        r"log & fcfs & easy \\",
        r"\hline",
        r"four & 573.50 & \textbf{299.00} \\",
        r"{[}r\&d]\_100\% & \textbf{45.00} & \textbf{45.00} \\",
        r"\hline",
        r"\end{tabular}",
    ];
    assert_eq!(lab().run(&format!("{EACH} --format latex")).success(), lines.join("\n") + "\n");
}
