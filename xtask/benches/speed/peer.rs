//! One cluster with FCFS or EASY, as a user of simcore would write it.

use std::cell::RefCell;
use std::collections::{BTreeMap, VecDeque};
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::rc::Rc;

use serde::Serialize;
use simcore::{Event, EventHandler, Simulation, SimulationContext, cast};

use crate::measure::Result;

#[derive(Clone, Copy)]
struct Job {
    submit: u64,
    runtime: u64,
    estimate: u64,
    cores: u64,
}

#[derive(Clone, Serialize)]
struct Submit {
    job: usize,
}

#[derive(Clone, Serialize)]
struct Finish {
    job: usize,
    expected_end: u64,
}

#[derive(Clone, Serialize)]
struct Pass {}

struct Cluster {
    jobs: Vec<Job>,
    backfills: bool,
    free: u64,
    queue: VecDeque<usize>,
    /// Cores by expected end.
    running: BTreeMap<(u64, usize), u64>,
    is_pass_due: bool,
    total_wait: u64,
    ctx: SimulationContext,
}

impl Cluster {
    fn start(&mut self, job: usize, now: u64) {
        let Job { submit, runtime, estimate, cores } = self.jobs[job];
        self.free -= cores;
        self.total_wait += now - submit;
        if self.backfills {
            self.running.insert((now + estimate, job), cores);
        }
        self.ctx.emit_self(Finish { job, expected_end: now + estimate }, runtime as f64);
    }

    fn pass(&mut self) {
        self.is_pass_due = false;
        let now = self.ctx.time() as u64;
        while let Some(job) = self.queue.pop_front_if(|job| self.jobs[*job].cores <= self.free) {
            self.start(job, now);
        }
        if self.backfills && self.free > 0 && self.queue.len() > 1 {
            self.backfill(now);
        }
    }

    fn backfill(&mut self, now: u64) {
        let needed = self.jobs[self.queue[0]].cores;
        let (mut shadow, mut free_then) = (now, self.free);
        for (&(end, _), &cores) in &self.running {
            if free_then >= needed && end > shadow {
                break;
            }
            (shadow, free_then) = (shadow.max(end), free_then + cores);
        }
        let mut spare = free_then - needed;
        let mut index = 1;
        while index < self.queue.len() && self.free > 0 {
            let job = self.queue[index];
            let Job { estimate, cores, .. } = self.jobs[job];
            let is_short = now + estimate <= shadow;
            if cores <= self.free && (is_short || cores <= spare) {
                spare -= if is_short { 0 } else { cores };
                self.queue.remove(index);
                self.start(job, now);
            } else {
                index += 1;
            }
        }
    }

    /// One pass follows all the events of an instant.
    fn ask_for_pass(&mut self) {
        if !std::mem::replace(&mut self.is_pass_due, true) {
            self.ctx.emit_self_now(Pass {});
        }
    }
}

impl EventHandler for Cluster {
    fn on(&mut self, event: Event) {
        cast!(match event.data {
            Submit { job } => {
                self.queue.push_back(job);
                self.ask_for_pass();
            }
            Finish { job, expected_end } => {
                self.free += self.jobs[job].cores;
                self.running.remove(&(expected_end, job));
                self.ask_for_pass();
            }
            Pass {} => {
                self.pass();
            }
        })
    }
}

fn read_swf(path: &str, size: u64) -> Result<Vec<Job>> {
    let mut jobs = Vec::new();
    for line in BufReader::new(File::open(path)?).lines() {
        let line = line?;
        let fields: Vec<&str> = line.split_whitespace().collect();
        if fields.len() < 9 || line.starts_with(';') {
            continue;
        }
        let field = |number: usize| fields[number - 1].parse::<u64>().ok();
        let positive = |number| field(number).filter(|&value| value > 0);
        if let (Some(submit), Some(runtime), Some(cores)) =
            (field(2), field(4), positive(8).or_else(|| positive(5)))
            && cores <= size
        {
            jobs.push(Job { submit, runtime, estimate: positive(9).unwrap_or(runtime), cores });
        }
    }
    jobs.sort_by_key(|job| job.submit);
    Ok(jobs)
}

pub(crate) fn mean_wait(log: &str, cores: u64, backfills: bool) -> Result<f64> {
    let jobs = read_swf(log, cores)?;
    let mut simulation = Simulation::new(1);
    let ctx = simulation.create_context("cluster");
    // Ordered events bypass simcore's heap.
    for (job, Job { submit, .. }) in jobs.iter().enumerate() {
        ctx.emit_ordered_self(Submit { job }, *submit as f64);
    }
    let cluster = Rc::new(RefCell::new(Cluster {
        jobs,
        backfills,
        free: cores,
        queue: VecDeque::new(),
        running: BTreeMap::new(),
        is_pass_due: false,
        total_wait: 0,
        ctx,
    }));
    simulation.add_handler("cluster", cluster.clone());
    simulation.step_until_no_events();
    let cluster = cluster.borrow();
    Ok(cluster.total_wait as f64 / cluster.jobs.len() as f64)
}
