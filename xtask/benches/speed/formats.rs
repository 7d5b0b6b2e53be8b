//! The same jobs in each format of log.

use serde::Deserialize;
use serde_json::json;

/// A row of `--jobs-out`.
#[derive(Deserialize)]
pub(crate) struct Logged {
    job_id: u32,
    submission_time: f64,
    waiting_time: f64,
    execution_time: f64,
    requested_time: f64,
    requested_number_of_resources: u32,
}

impl Logged {
    /// Its id, submit time, wait, runtime, estimate and cores.
    fn numbers(&self) -> [u64; 6] {
        let times = [
            1.7e9 + self.submission_time,
            self.waiting_time,
            self.execution_time,
            self.requested_time,
        ];
        let [submit, wait, runtime, estimate] = times.map(|seconds| seconds as u64);
        [
            self.job_id.into(),
            submit,
            wait,
            runtime,
            estimate,
            self.requested_number_of_resources.into(),
        ]
    }
}

type Writer = fn(&[Logged]) -> String;

pub(crate) const FORMATS: [(&str, Writer); 6] = [
    ("SWF", |jobs| {
        lines("", jobs, |[id, submit, wait, runtime, estimate, cores]| {
            format!(
                "{id} {submit} {wait} {runtime} {cores} -1 -1 {cores} {estimate} -1 1 1 -1 -1 -1 -1 -1 -1"
            )
        })
    }),
    ("CSV", |jobs| {
        lines("job_id,submit,wait,runtime,estimate,cores\n", jobs, |own| {
            own.map(|number| number.to_string()).join(",")
        })
    }),
    ("sacct", |jobs| {
        lines(
            "JobID|Submit|Start|End|TimelimitRaw|NCPUS\n",
            jobs,
            |[id, submit, wait, runtime, estimate, cores]| {
                format!(
                    "{id}|{submit}|{}|{}|{}|{cores}",
                    submit + wait,
                    submit + wait + runtime,
                    estimate / 60
                )
            },
        )
    }),
    ("sacct's JSON", |jobs| {
        let job = |[id, submit, wait, runtime, estimate, cores]: [u64; 6]| {
            let (start, limit) = (submit + wait, estimate / 60);
            json!({
                "job_id": id,
                "state": { "current": "COMPLETED" },
                "time": { "submission": submit, "start": start, "end": start + runtime, "elapsed": runtime, "limit": limit },
                "tres": { "allocated": [{ "type": "cpu", "count": cores }] },
            })
        };
        json!({ "jobs": Vec::from_iter(jobs.iter().map(Logged::numbers).map(job)) }).to_string()
    }),
    ("PBS", |jobs| {
        lines("", jobs, |[id, submit, wait, runtime, estimate, cores]| {
            let (start, end) = (submit + wait, submit + wait + runtime);
            format!(
                "11/14/2023 22:13:20;E;{id}.srv;qtime={submit} start={start} end={end} Resource_List.ncpus={cores} Resource_List.walltime={estimate}"
            )
        })
    }),
    ("Batsim", |jobs| {
        let job = |[id, submit, _, _, estimate, cores]: [u64; 6]| json!({ "id": id, "subtime": submit, "walltime": estimate, "res": cores, "profile": id.to_string() });
        let profile = |[id, _, _, runtime, ..]: [u64; 6]| {
            (id.to_string(), json!({ "type": "delay", "delay": runtime }))
        };
        let numbers = || jobs.iter().map(Logged::numbers);
        let profiles = serde_json::Map::from_iter(numbers().map(profile));
        json!({ "nb_res": 1024, "jobs": Vec::from_iter(numbers().map(job)), "profiles": profiles })
            .to_string()
    }),
];

fn lines(header: &str, jobs: &[Logged], line: fn([u64; 6]) -> String) -> String {
    header.to_owned() + &String::from_iter(jobs.iter().map(|job| line(job.numbers()) + "\n"))
}
