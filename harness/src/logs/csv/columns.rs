//! The columns of a job file, under our names and those of Batsim and of public data sets.

use crate::input::Measure::{Number, Size, Time};
use crate::input::{Column, Header, Row, header_key, quoted};
use crate::logs::options::ReadOptions;

/// Makes `COLUMNS`, and a constant for the index of each.
macro_rules! columns {
    ($($index:ident = $column:expr,)*) => {
        #[expect(clippy::upper_case_acronyms)]
        enum Index { $($index),* }
        $(pub(super) const $index: usize = Index::$index as usize;)*
        pub(super) const COLUMNS: [Column; [$($index),*].len()] = [$($column),*];
    };
}

columns! {
    ID = Column::optional("job_id").or(&["id", "job", "id_job", "job_number", "jid"]),
    SUBMIT = Column::required("submit").of(Time).or(&[
        "submit_time", "submission_time", "submit_s", "submitted", "submitted_time", "submitted_at",
        "time_submit", "submit_date", "submit_timestamp", "submission", "subtime", "arrival",
        "arrival_time", "queued_timestamp", "qtime", "adt",
    ]),
    RUNTIME = Column::optional("runtime").of(Time).or(&[
        "execution_time", "runtime_s", "duration", "elapsed_raw", "elapsed", "elapsed_time",
        "exec_time", "running_time", "wallclock_used", "walltime_used", "actual_duration",
    ]),
    CORES = Column::required("cores").or(&[
        "requested_number_of_resources", "cpus", "requested_number_of_processors", "num_cores",
        "n_cores", "num_cpus", "n_cpus", "num_cpu", "cpu_num", "core_count", "cpu_count",
        "num_processors", "processors", "num_procs", "n_procs", "n_proc", "procs", "alloc_cpus",
        "cpus_alloc", "num_cores_alloc", "cores_used", "processors_used", "proc_alloc",
        "allocated_cores", "processors_req", "cpus_req", "cores_req", "num_cores_req", "req_cpus",
        "req_procs", "proc_req", "cores_requested", "requested_cores", "requested_cpus",
        "num_cpus_alloc", "num_cpus_req", "cpus_requested", "cpus_allocated", "cnumat", "cnumr",
        "tasks_requested",
    ]),
    START = Column::optional("start").of(Time).or(&[
        "start_time", "starting_time", "started", "started_at", "time_start", "start_timestamp",
        "start_date", "begin_time", "sdt",
    ]),
    END = Column::optional("end").of(Time).or(&[
        "end_time", "finish_time", "finish", "ended", "ended_at", "finished", "finished_at",
        "time_end", "end_timestamp", "end_date", "stop_time", "completion_time", "edt",
    ]),
    ESTIMATE = Column::optional("estimate").of(Time).or(&[
        "requested_time", "estimate_s", "walltime", "wallclock_req", "walltime_req", "req_walltime",
        "requested_walltime", "req_time", "user_est", "elpl", "wallclock_limit", "walltime_limit",
        "time_limit", "time_limit_raw", "estimated", "estimated_time", "estimated_runtime",
    ]),
    WAIT = Column::optional("wait").of(Time).or(&["waiting_time", "wait_s", "wait_time", "queue_wait", "queued_wait", "queue_delay", "queuing_delay"]),
    SITE = Column::optional("home_site").or(&["site", "cluster"]),
    PARTITION = Column::optional("partition").or(&["queue", "queue_name"]),
    USER = Column::optional("user").or(&["user_name", "user_id", "id_user", "uid", "usr", "username_genid"]),
    DEADLINE = Column::optional("deadline").of(Time),
    SERVICE = Column::optional("service"),
    TAGS = Column::optional("tags"),
    LOCKS = Column::optional("locks"),
    NODES = Column::optional("nodes").of(Number).or(&[
        "num_nodes", "n_nodes", "node_num", "nodes_alloc", "nodes_req", "num_nodes_alloc",
        "num_nodes_req", "node_count", "alloc_nodes", "nodes_used", "nodes_requested", "nnuma", "nnumr",
    ]),
    MEMORY = Column::optional("memory").of(Size).or(&["mem"]),
    GPUS = Column::optional("gpus").of(Number).or(&[
        "num_gpus", "n_gpus", "gpu_num", "gpus_req", "num_gpus_alloc", "num_gpus_req", "num_gpu",
        "gpu_count", "gpus_alloc", "alloc_gpus", "gpus_allocated", "allocated_gpus", "req_gpus",
        "gpus_requested", "requested_gpus", "gpus_used", "gres_gpu", "gpu",
    ]),
    EXCLUSIVE = Column::optional("exclusive"),
    ACCOUNT = Column::optional("account").or(&["project", "project_name_genid"]),
    QOS = Column::optional("qos"),
    LICENSES = Column::optional("licenses"),
    MOVABLE = Column::optional("movable"),
    DATA = Column::optional("data").of(Size),
    AFTER = Column::optional("after"),
}

/// The names that only a job file has. `sacct` shares some of the others.
const OWN: [Column; 3] = [
    Column::required("submit").or(&["submit_time", "submission_time", "submit_s", "submitted"]),
    Column::required("runtime").or(&["execution_time", "runtime_s", "duration"]),
    Column::required("cores").or(&["requested_number_of_resources", "cpus"]),
];

/// For each column that is needed, parts of the names that may mean it.
const HINTS: [(usize, &[&str]); 3] = [
    (SUBMIT, &["sub", "arriv", "creat", "queue", "date", "stamp", "start"]),
    (RUNTIME, &["run", "dur", "elaps", "len", "wall", "time"]),
    (CORES, &["core", "cpu", "proc", "slot", "width", "size", "node", "gpu"]),
];

/// Whether the header has all that is needed, under names that only a job file has.
pub(in crate::logs) fn has_own_names(sample: &str, options: &ReadOptions) -> bool {
    Header::find(&titles(sample, options), &OWN)
        .is_some_and(|header| !header.positions.contains(&None))
}

pub(in crate::logs) fn is_complete(sample: &str, options: &ReadOptions) -> bool {
    lacking(&titles(sample, options)) == 0
}

pub(in crate::logs) fn is_partial(sample: &str, options: &ReadOptions) -> bool {
    lacking(&titles(sample, options)) < HINTS.len()
}

/// The lines that may be the header. Rows of numbers and the comments of SWF cannot.
fn titles(sample: &str, options: &ReadOptions) -> String {
    let is_title = |line: &&str| line.contains(char::is_alphabetic) && !line.starts_with("; ");
    match &options.columns[..] {
        [] => Vec::from_iter(sample.lines().take(200).filter(is_title)).join("\n"),
        names => names.join(","),
    }
}

/// How many of the needed columns the likeliest header lacks.
fn lacking(titles: &str) -> usize {
    // Only sacct's reader knows steps and states, so its output is never taken for a job file.
    let is_sacct = titles.contains("JobID")
        && ["NCPUS", "AllocCPUS", "ReqCPUS"].iter().any(|name| titles.contains(name));
    let header = Header::find(titles, &COLUMNS).filter(|_| !is_sacct);
    header.map_or(HINTS.len(), |header| missing(&header).len())
}

/// Files made from an archive's log, and Batsim's, have -1 for a missing value.
pub(super) fn is_missing(row: &Row<'_>, column: usize) -> bool {
    row.text(column).is_some_and(|text| text.as_bytes()[0] == b'-' && text.parse() == Ok(-1.0))
}

fn missing(header: &Header) -> Vec<(usize, &'static [&'static str])> {
    let has = |column: usize| header.positions[column].is_some();
    let is_met = |column| has(column) || (column == RUNTIME && has(START) && has(END));
    HINTS.into_iter().filter(|&(column, _)| !is_met(column)).collect()
}

/// Says which needed columns the header lacks, and shows the `--columns` that would name them.
pub(super) fn check(header: &Header) -> Result<(), String> {
    let missing = missing(header);
    if missing.is_empty() {
        return Ok(());
    }
    let plain = |cell: &String| {
        let words: Vec<_> =
            cell.split(|c: char| !c.is_alphanumeric()).filter(|w| !w.is_empty()).collect();
        if words.is_empty() { "_".to_owned() } else { words.join("_") }
    };
    let mut names: Vec<_> = header.cells.iter().map(plain).collect();
    let mut taken = [ID, SUBMIT, RUNTIME, CORES].map(|column| header.positions[column]).to_vec();
    let (mut absent, mut guesses) = (Vec::new(), Vec::new());
    for (column, hints) in missing {
        let name = COLUMNS[column].name;
        absent.push(quoted(name));
        let free = || (0..names.len()).filter(|&at| !taken.contains(&Some(at)));
        let has = |at: usize, hint: &str| header_key(&header.cells[at]).contains(hint);
        if let Some(at) = hints.iter().find_map(|hint| free().find(|&at| has(at, hint))) {
            guesses.push(format!("{} is {}", quoted(&header.cells[at]), quoted(name)));
            let unit = header.cells[at].split_once(['(', '[']).map(|(_, unit)| header_key(unit));
            names[at] = unit.map_or(name.to_owned(), |unit| format!("{name}_{unit}"));
            taken.push(Some(at));
        }
    }
    let advice = match guesses.len() == absent.len() {
        true => format!("If {}, give", guesses.join(" and ")),
        false => "If it is there by another name, change that name in".to_owned(),
    };
    Err(format!("no column {}. {advice} `--columns {}`", absent.join(" or "), names.join(",")))
}

/// A remark on each unused cell that may be meant for a column which the header lacks.
pub(super) fn near_misses(header: &Header) -> impl Iterator<Item = String> {
    let absent = || COLUMNS.iter().zip(&header.positions).filter(|(_, at)| at.is_none());
    let unused =
        header.cells.iter().enumerate().filter(|(at, _)| !header.positions.contains(&Some(*at)));
    unused.filter_map(move |(_, cell)| {
        let key: String = header_key(cell).chars().take(64).collect();
        // A slip of the hand, or a name that is cut short or drawn out.
        let is_near = |name: &&str| {
            let name = header_key(name);
            let shorter = key.len().min(name.len());
            strsim::osa_distance(&key, &name) <= shorter / 4
                || (shorter > 3 && (key.starts_with(&name) || name.starts_with(&key)))
        };
        let mut wanted =
            absent().filter(|(column, _)| !["start", "end", "data"].contains(&column.name));
        let meant = wanted.find_map(|(column, _)| {
            column.names().take(4).filter(|name| name.len() > 3).find(is_near)
        })?;
        Some(format!("the column {} is not used: did you mean `{meant}`?", quoted(cell)))
    })
}

/// Whether a time limit is one of Slurm's words or numbers for none.
pub(super) fn is_no_limit(text: &str) -> bool {
    let words = ["unlimited", "infinite", "inf", "partition_limit", "4294967294", "4294967295"];
    words.iter().any(|word| word.eq_ignore_ascii_case(text.strip_suffix(".0").unwrap_or(text)))
}
