//! A job that really ran is never rejected at its own site.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::*;

fn logged(mut spec: JobSpec<'static>) -> JobSpec<'static> {
    spec.has_run = true;
    spec
}

fn strict() -> Cluster {
    let mut strict = cluster(&[(4, 8, 1), (4, 8, 0), (8, 8, 0)]);
    strict.partitions = vec![partition("p", &["n0", "n1"], 1), partition("q", &["n2"], 1)];
    (strict.partitions[0].time_limit, strict.partitions[0].max_nodes) =
        (Some(Span::from_secs(100)), Some(1));
    strict.partitions[0].deny_qos = vec!["banned".into()];
    strict.qos.push(qos("small", |qos| qos.per_user.cores = Some(2)));
    strict.licenses.insert("sim".into(), 1);
    strict
}

#[test]
fn a_job_is_excused_from_just_the_rule_that_it_breaks() {
    type Change = fn(&mut Request);
    let cases: [(Waiver, u64, u32, Change); 12] = [
        (Waiver::TimeLimit, 101, 1, |_| {}),
        (Waiver::PartitionSize, 10, 2, |r| r.nodes = Some(2)),
        (Waiver::Access, 10, 1, |r| r.qos = Some("banned".into())),
        (Waiver::Limit, 10, 3, |r| r.qos = Some("small".into())),
        (Waiver::Licenses, 10, 1, |r| _ = r.licenses.insert("sim".into(), 2)),
        (Waiver::Memory, 10, 1, |r| r.memory = Some(Memory::PerNode(Bytes(9 * G)))),
        (Waiver::Features, 10, 1, |r| r.features = vec![vec!["gone".into()]]),
        (Waiver::GpuTypes, 10, 1, |r| (r.gpus, r.gpu_types) = (1, [("k80".into(), 1)].into())),
        (Waiver::NamedNodes, 10, 1, |r| r.named_nodes = vec!["n2".into()]),
        (Waiver::Gpus, 10, 1, |r| r.gpus = 2),
        (Waiver::PartitionNodes, 10, 9, |r| r.partitions = vec!["q".into()]),
        (Waiver::Cores, 10, 17, |r| r.partitions = vec!["q".into()]),
    ];
    for (waiver, runtime, cores, change) in cases {
        let spec = asks(job(A, 0, runtime, cores), |request| {
            request.partitions = vec!["p".into()];
            change(request);
        });
        let world = on(site(Discipline::Slurm, strict()), [spec.clone(), logged(spec)]);
        assert_eq!(world.job(JobId::new(1)).waivers(world.site(A)), [waiver]);
        let endings = run_ordered(&world, None).records.into_iter().map(|record| record.ending);
        assert_eq!(Vec::from_iter(endings), [Ending::Rejected, Ending::Completed], "{waiver:?}");
    }
}

#[test]
fn a_limit_that_a_what_if_adds_or_tightens_still_binds() {
    let unfit = |change: fn(&mut Cluster), spec: JobSpec<'static>| {
        let mut what_if = strict();
        what_if.recorded = Some(Arc::new(strict()));
        change(&mut what_if);
        run(Discipline::Slurm, what_if, [logged(spec)]).metrics.jobs.unfit
    };
    let long = within(&["p"], job(A, 0, 150, 4));
    assert_eq!(unfit(|_| {}, long.clone()), 0);
    assert_eq!(
        unfit(|own| own.partitions[0].time_limit = Some(Span::from_secs(120)), long.clone()),
        0
    );
    assert_eq!(
        unfit(|own| own.partitions[0].time_limit = Some(Span::from_secs(99)), long.clone()),
        1
    );
    assert_eq!(unfit(|own| own.per_user.cores = Some(3), long), 1);
    let wide = in_qos("small", job(A, 0, 10, 4));
    assert_eq!(unfit(|own| own.qos[0].per_user.cores = Some(3), wide.clone()), 0);
    assert_eq!(unfit(|own| own.qos[0].per_user.cores = Some(1), wide.clone()), 1);
    assert_eq!(unfit(|own| own.per_user.cores = Some(3), wide), 1);
    assert_eq!(unfit(|own| own.nodes[2].cores = Cores(4), within(&["q"], job(A, 0, 10, 8))), 1);
}

#[test]
fn a_job_past_a_limit_runs_alone_under_it_and_a_limit_of_0_holds_none() {
    let wide = logged(in_qos("small", job(A, 0, 10, 3)));
    assert_eq!(start_s(&run(Discipline::Easy, strict(), vec![wide; 2])), [0.0, 10.0]);
    let mut blocked = strict();
    blocked.per_user.jobs = Some(0);
    assert_eq!(
        start_s(&run(Discipline::Easy, blocked, vec![logged(job(A, 0, 10, 1)); 2])),
        [0.0, 0.0]
    );
}

struct Dice(Xoshiro256PlusPlus);

impl Dice {
    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.0.random_range(0..choices.len())].clone()
    }

    /// One of these, one time in `odds`.
    fn maybe<T: Clone>(&mut self, odds: u32, choices: &[T]) -> Option<T> {
        self.one_in(odds).then(|| self.pick(choices))
    }

    fn one_in(&mut self, odds: u32) -> bool {
        self.0.random_range(0..odds) == 0
    }

    fn names(&mut self, odds: u32, names: &[&str]) -> Vec<String> {
        names.iter().filter(|_| self.one_in(odds)).map(|&name| name.into()).collect()
    }

    fn span(&mut self, odds: u32) -> Option<Span> {
        self.maybe(odds, &[20, 60, 200]).map(Span::from_secs)
    }

    fn limits(&mut self) -> Limits {
        let mut limits = Limits::default();
        let mut some = || self.maybe(12, &[0, 1, 2, 5]);
        (limits.jobs, limits.cores, limits.nodes, limits.gpus) = (some(), some(), some(), some());
        (limits.billing, limits.accruing) = (some(), some());
        limits.gpu_types.extend(some().map(|most| ("a".into(), most)));
        limits.running_minutes.cores = some().map(u64::from);
        limits.memory = some().map(|most| Bytes(u64::from(most) * G));
        limits
    }

    fn partition(&mut self, name: &str, nodes: &[&str]) -> Partition {
        let mut own = partition(name, &[], self.pick(&[1, 2, 3]));
        (own.nodes, own.time_limit, own.max_nodes) =
            (self.names(2, nodes), self.span(3), self.maybe(3, &[0, 1, 2]));
        (own.exclusive, own.exclusive_user, own.restricted) =
            (self.one_in(6), self.one_in(6), self.one_in(6));
        own.oversubscribe = self.maybe(4, &[Oversubscribe::Force(2), Oversubscribe::Yes(3)]);
        own.max_cores_per_node = self.maybe(5, &[0, 1, 3]);
        own.default_memory = self.maybe(4, &[Memory::All, Memory::PerCore(Bytes(3 * G))]);
        (own.allow_accounts, own.deny_qos) =
            (self.names(6, &["x", "y"]), self.names(6, &["normal", "urgent"]));
        own.qos = self.maybe(4, &["urgent".into()]);
        own.preempt_mode =
            self.pick(&[PreemptMode::Requeue, PreemptMode::Suspend, PreemptMode::Off]);
        own.grace_time = self.span(2).unwrap_or_default();
        own
    }

    fn cluster(&mut self) -> Cluster {
        let sizes = (0..self.pick(&[0, 1, 3, 5]))
            .map(|_| (self.pick(&[2, 4, 8]), self.pick(&[4, 16]), self.pick(&[0, 2, 3])));
        let mut own = cluster(&Vec::from_iter(sizes));
        for node in &mut own.nodes {
            (node.threads, node.weight) = (self.pick(&[1, 2]), self.pick(&[0, 0, 1]));
            node.tags.extend(self.names(2, &["fast"]));
            let types = self.names(2, &["a", "b"]).into_iter().filter(|_| node.gpus > 0);
            node.gpu_types = types.map(|name| (name, 1)).collect();
        }
        let names = Vec::from_iter(own.nodes.iter().map(|node| node.name.clone()));
        let names = Vec::from_iter(names.iter().map(String::as_str));
        own.partitions = self
            .names(1, &["p", "q", "r"])
            .iter()
            .map(|name| self.partition(name, &names))
            .collect();
        own.partitions.truncate(self.pick(&[0, 1, 3, 3]));
        own.qos =
            vec![qos("normal", |_| {}), qos("urgent", |qos| qos.preempts = vec!["normal".into()])];
        for qos in &mut own.qos {
            (qos.total, qos.per_user, qos.per_job, qos.time_limit) =
                (self.limits(), self.limits(), self.limits(), self.span(5));
            qos.preempt_mode = self.pick(&[PreemptMode::Requeue, PreemptMode::Suspend]);
            (qos.grace_time, qos.no_reserve) = (self.span(2).unwrap_or_default(), self.one_in(6));
        }
        own.associations
            .push(with(|a: &mut Association| (a.account, a.total) = ("x".into(), self.limits())));
        own.preemption = self.pick(&[Preemption::None, Preemption::Qos, Preemption::Partition]);
        own.preempt_exempt_time = self.span(3).unwrap_or_default();
        own.licenses.extend(self.maybe(2, &[0, 1, 2]).map(|seats| ("sim".into(), seats)));
        while self.one_in(3) {
            let (at, duration) = (self.span(1).unwrap(), self.span(1).unwrap());
            let nodes = self.names(2, &names);
            own.reservations.push(with(|r: &mut Reservation| {
                (r.name, r.at, r.duration, r.nodes) = ("class".into(), at, duration, nodes)
            }));
        }
        while self.one_in(3) {
            let (at, duration, nodes) =
                (self.span(1).unwrap(), self.span(2).unwrap_or(Span::LIMIT), self.names(2, &names));
            own.outages.push(with(|o: &mut Outage| {
                (o.at, o.duration, o.nodes, o.drains) = (at, duration, nodes, self.one_in(2))
            }));
        }
        own
    }

    fn job(&mut self) -> JobSpec<'static> {
        let (submit, runtime) = (10 * self.0.random_range(0..30), self.0.random_range(1..150));
        let mut spec =
            of(self.pick(&["u", "v"]), job(A, submit, runtime, self.pick(&[1, 1, 2, 3, 4, 9, 50])));
        spec.estimate = spec.runtime.mul_f64(self.pick(&[0.9, 1.0, 3.0]));
        logged(asks(spec, |r| {
            (r.nodes, r.uneven) = (self.maybe(2, &[1, 1, 2, 3, 7]), self.one_in(3));
            r.memory = self.maybe(
                3,
                &[
                    Memory::All,
                    Memory::PerCore(Bytes(G)),
                    Memory::PerNode(Bytes(9 * G)),
                    Memory::PerJob(Bytes(99 * G)),
                ],
            );
            r.gpu_types =
                self.names(8, &["a", "b", "c"]).into_iter().map(|name| (name, 1)).collect();
            r.gpus = r.gpu_types.len() as u32 + self.maybe(5, &[1, 3, 20]).unwrap_or(0);
            (r.exclusive, r.exclusive_user, r.oversubscribe) =
                (self.one_in(8), self.one_in(8), self.one_in(2));
            r.features.extend(self.maybe(8, &["fast", "gone"]).map(|name| vec![name.into()]));
            (r.named_nodes, r.excluded_nodes) =
                (self.names(12, &["n0", "n1", "n9"]), self.names(12, &["n0", "n2"]));
            r.partitions = self.names(3, &["p", "q", "r", "gone"]);
            (r.account, r.qos) =
                (self.maybe(2, &["x".into(), "y".into()]), self.maybe(3, &["urgent".into()]));
            r.reservation = self.maybe(10, &["class".into()]);
            r.licenses.extend(self.maybe(6, &[1, 3]).map(|seats| ("sim".into(), seats)));
            (r.no_time_limit, r.min_time) = (self.one_in(8), self.span(8));
            (r.array, r.heterogeneous) = (self.maybe(4, &[1]), self.maybe(8, &[1, 2]));
        }))
    }
}

#[test]
fn on_any_cluster_every_job_that_ran_completes_and_none_waits_for_ages() {
    for seed in 0..200 {
        let mut dice = Dice(Xoshiro256PlusPlus::seed_from_u64(seed));
        let queue = dice.pick(&[
            Discipline::Fcfs,
            Discipline::Easy,
            Discipline::Conservative,
            Discipline::Slurm,
            Discipline::Slurm,
        ]);
        let mut site = site(queue, dice.cluster());
        site.set_own_policy(
            Role::Priority,
            dice.maybe(2, &[Choice::new("multifactor"), Choice::new("last-two")]),
        );
        let mut world = World::builder();
        world.resubmit_limit(100).site(site);
        (0..30).for_each(|_| _ = world.job(dice.job()));
        let world = world.build().unwrap();
        let outcome = simulate(&world, &Policies::default(), &recording(1));
        for record in outcome.unwrap_or_else(|error| panic!("seed {seed}: {error}")).records {
            let is_right =
                record.ending == Ending::Completed && record.end < Time::from_secs(86_400);
            assert!(is_right, "seed {seed}: {record:?} {:?}", world.job(record.job).request());
        }
    }
}
