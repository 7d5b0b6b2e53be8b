//! The clusters whose rules are known.

use super::logs::Form;

/// Two sites that are each declared to have 128 cores, and the rules that they really have.
#[derive(Clone, Copy)]
pub(super) struct Truth {
    pub(super) name: &'static str,
    /// The real log that its jobs come from, and how many are skipped at its beginning.
    pub(super) jobs: (&'static str, usize),
    /// The work at each site, as a share of what 128 cores could do.
    pub(super) loads: [f64; 2],
    /// The keys of each site. `{40}` is the time at which 40% of the jobs' period has passed.
    pub(super) sites: [&'static str; 2],
    pub(super) form: Form,
    /// The columns that its logs lack.
    pub(super) hidden: &'static [&'static str],
    /// By how many seconds a start is recorded late at most, and by what share a runtime is off.
    pub(super) noise: (f64, f64),
}

const KTH: &str = "published/KTH-SP2.pyss-easy.swf.gz";
const CTC: &str = "published/CTC-SP2.pyss-easy.swf.gz";
const HPC2N: &str = "swf/HPC2N-2002-2.1-cln.swf.gz";

const PLAIN: Truth = Truth {
    name: "Plain EASY",
    jobs: (KTH, 2000),
    loads: [0.78, 0.55],
    sites: ["cores = 128"; 2],
    form: Form::Csv,
    hidden: &["partition"],
    noise: (60.0, 0.02),
};

const WHOLE_NODES: &str = "nodes = [{ count = 16, cores = 8 }]
    partition = [{ name = 'all', exclusive = true }]";

const PARTITIONS: &str = "nodes = [{ count = 16, cores = 8 }]
    partition = [{ name = 'a', nodes = 'n[1-9]', default = true }, { name = 'b', nodes = 'n[10-16]' }]";

/// The method was worked out with these in view.
pub(super) const SEEN: &[Truth] = &[
    PLAIN,
    Truth {
        name: "A fifth fewer cores than declared",
        loads: [0.62, 0.45],
        sites: ["cores = 102"; 2],
        jobs: (CTC, 2000),
        ..PLAIN
    },
    Truth {
        name: "A limit on each user's jobs",
        loads: [0.7, 0.5],
        sites: ["cores = 128\nper_user = { jobs = 4 }"; 2],
        ..PLAIN
    },
    Truth {
        name: "A limit on each user's cores, as SWF",
        loads: [0.65, 0.5],
        sites: ["cores = 128\nper_user = { cores = 64 }"; 2],
        jobs: (CTC, 20_000),
        form: Form::Swf,
        ..PLAIN
    },
    Truth {
        name: "Shortest first",
        sites: ["cores = 128\npriority = 'shortest-first'"; 2],
        jobs: (KTH, 12_000),
        ..PLAIN
    },
    Truth {
        name: "Fair share, as sacct",
        loads: [0.7, 0.5],
        sites: ["cores = 128\npriority = 'multifactor'"; 2],
        jobs: (HPC2N, 20_000),
        form: Form::Sacct,
        ..PLAIN
    },
    Truth { name: "Whole nodes", loads: [0.52, 0.4], sites: [WHOLE_NODES; 2], ..PLAIN },
    Truth {
        name: "Two partitions with their own nodes",
        loads: [0.62, 0.45],
        sites: [PARTITIONS; 2],
        hidden: &[],
        jobs: (CTC, 30_000),
        ..PLAIN
    },
    Truth {
        name: "The same, as SWF",
        loads: [0.62, 0.45],
        sites: [PARTITIONS; 2],
        hidden: &[],
        form: Form::Swf,
        ..PLAIN
    },
    Truth {
        name: "Real holds",
        sites: ["cores = 128\nhold = { share = 0.3, duration = '6h' }"; 2],
        jobs: (CTC, 40_000),
        ..PLAIN
    },
    Truth {
        name: "Maintenance at one site, and outages at the other",
        loads: [0.7, 0.55],
        sites: [
            "cores = 128\nreservation = [{ at = '{20}', duration = '12h', every = '{25}', times = 3 }]",
            "cores = 128\noutage = [{ at = '{30}', duration = '2d', drains = true }, { at = '{70}', duration = '1d', drains = true }]",
        ],
        ..PLAIN
    },
    Truth {
        name: "One site grows, and the other shrinks",
        loads: [0.6, 0.5],
        sites: [
            "cores = 128\noutage = [{ cores = 40, duration = '{45}', drains = true }]",
            "cores = 128\noutage = [{ cores = 48, at = '{60}', duration = '{99}', drains = true }]",
        ],
        jobs: (CTC, 10_000),
        ..PLAIN
    },
    Truth {
        name: "Fewer cores, a limit and wfp",
        loads: [0.62, 0.45],
        sites: ["cores = 104\nper_user = { jobs = 6 }\npriority = 'wfp'"; 2],
        jobs: (KTH, 16_000),
        form: Form::Sacct,
        ..PLAIN
    },
    Truth {
        name: "No backfilling",
        loads: [0.65, 0.5],
        sites: ["cores = 128\nqueue = 'fcfs'"; 2],
        jobs: (CTC, 50_000),
        ..PLAIN
    },
    Truth {
        name: "Plain EASY, with no estimates or users logged",
        hidden: &["partition", "estimate", "user"],
        jobs: (CTC, 60_000),
        ..PLAIN
    },
    Truth {
        name: "Two partitions that are not logged",
        loads: [0.62, 0.45],
        sites: [PARTITIONS; 2],
        jobs: (KTH, 8000),
        ..PLAIN
    },
    Truth {
        name: "Conservative backfilling on fewer cores",
        loads: [0.66, 0.4],
        sites: ["cores = 112\nqueue = 'conservative'"; 2],
        jobs: (HPC2N, 60_000),
        ..PLAIN
    },
    Truth {
        name: "Smallest area first, with late starts and 5% noise",
        sites: ["cores = 128\npriority = 'smallest-area'"; 2],
        jobs: (CTC, 25_000),
        noise: (180.0, 0.05),
        ..PLAIN
    },
    Truth {
        name: "Whole nodes of 4 cores, and a limit on jobs",
        loads: [0.6, 0.4],
        sites: ["nodes = [{ count = 32, cores = 4 }]\npartition = [{ name = 'all', exclusive = true }]\nper_user = { jobs = 8 }"; 2],
        jobs: (CTC, 45_000),
        ..PLAIN
    },
    Truth {
        name: "Slurm's passes and fair share on nodes, as sacct",
        loads: [0.68, 0.45],
        sites: ["nodes = [{ count = 8, cores = 16 }]\nqueue = 'slurm'\npriority = 'multifactor'"; 2],
        jobs: (KTH, 5000),
        form: Form::Sacct,
        ..PLAIN
    },
    Truth {
        name: "Partitions, with shortest first",
        loads: [0.6, 0.42],
        sites: ["nodes = [{ count = 16, cores = 8 }]\npriority = 'shortest-first'
            partition = [{ name = 'a', nodes = 'n[1-10]', default = true }, { name = 'b', nodes = 'n[11-16]' }]"; 2],
        hidden: &[],
        jobs: (KTH, 18_000),
        ..PLAIN
    },
    Truth {
        name: "A limit at one site, and fewer cores at the other",
        loads: [0.65, 0.55],
        sites: ["cores = 128\nper_user = { cores = 48 }", "cores = 96"],
        jobs: (HPC2N, 120_000),
        ..PLAIN
    },
    Truth {
        name: "Short holds of most jobs, under wfp",
        sites: ["cores = 128\npriority = 'wfp'\nhold = { share = 0.7, duration = '1h' }"; 2],
        jobs: (KTH, 9000),
        ..PLAIN
    },
    Truth {
        name: "Maintenance, growth and a limit, as SWF",
        loads: [0.6, 0.5],
        sites: [
            "cores = 128\noutage = [{ cores = 32, duration = '{30}', drains = true }]\nper_user = { jobs = 10 }",
            "cores = 128\nreservation = [{ at = '{35}', duration = '1d', every = '{30}', times = 2 }]",
        ],
        jobs: (CTC, 55_000),
        form: Form::Swf,
        ..PLAIN
    },
    Truth {
        name: "More cores than declared",
        loads: [1.0, 0.7],
        sites: ["cores = 160"; 2],
        jobs: (CTC, 65_000),
        ..PLAIN
    },
    Truth {
        name: "EASY++",
        sites: ["cores = 128\nbackfill_order = 'shortest-first'\npredictor = 'user-history'"; 2],
        jobs: (HPC2N, 160_000),
        ..PLAIN
    },
];

/// These were written after the method was fixed.
pub(super) const UNSEEN: &[Truth] = &[
    Truth {
        name: "Long holds of few jobs, on fewer cores",
        loads: [0.68, 0.45],
        sites: ["cores = 116\nhold = { share = 0.1, duration = '12h' }"; 2],
        jobs: (KTH, 14_000),
        ..PLAIN
    },
    Truth {
        name: "Holds and a limit on cores",
        loads: [0.66, 0.5],
        sites: ["cores = 128\nper_user = { cores = 80 }\nhold = { share = 0.5, duration = '2h' }"; 2],
        jobs: (CTC, 15_000),
        ..PLAIN
    },
    Truth {
        name: "Whole nodes and shortest first, as SWF",
        loads: [0.55, 0.38],
        sites: ["nodes = [{ count = 16, cores = 8 }]\npriority = 'shortest-first'
            partition = [{ name = 'all', exclusive = true }]"; 2],
        jobs: (CTC, 35_000),
        form: Form::Swf,
        ..PLAIN
    },
    Truth {
        name: "No backfilling at one site, and wfp at the other",
        loads: [0.6, 0.65],
        sites: ["cores = 128\nqueue = 'fcfs'", "cores = 128\npriority = 'wfp'"],
        jobs: (KTH, 3500),
        ..PLAIN
    },
    Truth {
        name: "Partitions and a limit on jobs, as sacct",
        loads: [0.58, 0.44],
        sites: ["nodes = [{ count = 16, cores = 8 }]\nper_user = { jobs = 7 }
            partition = [{ name = 'a', nodes = 'n[1-8]', default = true }, { name = 'b', nodes = 'n[9-16]' }]"; 2],
        hidden: &[],
        jobs: (CTC, 5000),
        form: Form::Sacct,
        ..PLAIN
    },
    Truth {
        name: "Conservative backfilling and maintenance",
        loads: [0.72, 0.5],
        sites: ["cores = 128\nqueue = 'conservative'
            reservation = [{ at = '{15}', duration = '8h', every = '{20}', times = 4 }]"; 2],
        jobs: (KTH, 10_500),
        ..PLAIN
    },
    Truth {
        name: "Fair share on a machine that shrinks",
        loads: [0.62, 0.5],
        sites: [
            "cores = 128\npriority = 'multifactor'\noutage = [{ cores = 32, at = '{50}', duration = '{99}', drains = true }]",
            "cores = 128\npriority = 'multifactor'",
        ],
        jobs: (HPC2N, 90_000),
        ..PLAIN
    },
    Truth {
        name: "Slurm's passes on fewer nodes, with late starts",
        loads: [0.6, 0.4],
        sites: ["nodes = [{ count = 7, cores = 16 }]\nqueue = 'slurm'"; 2],
        jobs: (CTC, 48_000),
        noise: (240.0, 0.03),
        ..PLAIN
    },
    Truth {
        name: "A limit on jobs, with no users logged",
        loads: [0.72, 0.5],
        sites: ["cores = 128\nper_user = { jobs = 10 }"; 2],
        hidden: &["partition", "user"],
        jobs: (KTH, 19_000),
        ..PLAIN
    },
    Truth {
        name: "Smallest area first on more cores, with an outage",
        loads: [0.9, 0.6],
        sites: ["cores = 144\npriority = 'smallest-area'\noutage = [{ at = '{55}', duration = '1d', drains = true }]"; 2],
        jobs: (HPC2N, 40_000),
        ..PLAIN
    },
];
