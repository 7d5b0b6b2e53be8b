//! The options of `sbatch`, `srun` and `salloc` that accounting shows nowhere else.

use gridweave_core::Milestone;

/// Each is empty if the line does not have it.
#[derive(Debug, Clone, Copy, Default, Hash)]
pub(in crate::logs) struct SubmitLine<'a> {
    /// `node` for whole nodes, or what follows `--exclusive=`.
    pub(super) exclusive: &'a str,
    pub(super) oversubscribes: bool,
    pub(super) no_requeue: bool,
    pub(super) names_clusters: bool,
    pub(super) dependency: &'a str,
    pub(super) begin: &'a str,
    pub(super) array: &'a str,
    pub(super) name: &'a str,
    pub(super) partitions: &'a str,
    pub(super) node_memory: &'a str,
    pub(super) core_memory: &'a str,
    pub(super) constraint: &'a str,
    pub(super) gres: &'a str,
    pub(super) node_gpus: &'a str,
    pub(super) gpus: &'a str,
    pub(super) task_gpus: &'a str,
    pub(super) task_tres: &'a str,
    pub(super) socket_gpus: &'a str,
    pub(super) sockets: &'a str,
    pub(super) tasks: &'a str,
    pub(super) node_tasks: &'a str,
    pub(super) gpu_tasks: &'a str,
    pub(super) task_cpus: &'a str,
    pub(super) named_nodes: &'a str,
    pub(super) excluded_nodes: &'a str,
    pub(super) nice: &'a str,
    pub(super) min_time: &'a str,
    pub(super) licenses: &'a str,
    pub(super) reservation: &'a str,
}

/// The options that take no value from the next word.
const SWITCHES: &str = "--contiguous --exact --exclusive --kill-on-bad-exit --multi-prog --get-user-env --hold --ignore-pbs --kill-command --label \
    --nice --no-kill --no-requeue --no-shell --overcommit --overlap --oversubscribe --parsable --preserve-env \
    --propagate --pty --quiet --reboot --requeue --spread-job --unbuffered --use-min-nodes --verbose --wait \
    --x11 -H -K -O -Q -W -k -l -s -u -v";

impl<'a> SubmitLine<'a> {
    /// Slurm joins the arguments with spaces and quotes none. Those after the script are its own.
    /// In that of a heterogeneous job, a `:` parts the options of its parts.
    pub(in crate::logs) fn of(line: &'a str, id: &str) -> Self {
        let (mut options, mut is_wrapped) = (Self::default(), false);
        let arguments = line.split_once(' ').unwrap_or_default().1;
        let part =
            id.split_once('+').and_then(|(_, part)| arguments.split(" : ").nth(part.parse().ok()?));
        let mut words = part.unwrap_or(arguments).split_ascii_whitespace().peekable();
        while let Some(word) = words.next().filter(|word| word.starts_with('-')) {
            let (option, joined) = match word.starts_with("--") {
                true => word.split_once('=').unwrap_or((word, "")),
                false => word.split_at_checked(2).unwrap_or((word, "")),
            };
            let takes_next =
                joined.is_empty() && !SWITCHES.split(' ').any(|switch| switch == option);
            let value =
                words.next_if(|next| takes_next && !next.starts_with('-')).unwrap_or(joined);
            let value = value.trim_start_matches('=').trim_matches(['"', '\'']);
            match option {
                // Nothing shows where a wrapped command ends. These are not likely to be its own.
                _ if is_wrapped
                    && !matches!(
                        option,
                        "--array" | "--dependency" | "--gres" | "--job-name" | "--partition"
                    ) =>
                {
                    while words.next_if(|next| !next.starts_with("--")).is_some() {}
                }
                "--exclusive" => options.exclusive = if value.is_empty() { "node" } else { value },
                "-s" | "--oversubscribe" => options.oversubscribes = true,
                "--no-requeue" | "--requeue" => options.no_requeue = option == "--no-requeue",
                "-M" | "--clusters" | "--cluster" => options.names_clusters = true,
                "--nice" => options.nice = if value.is_empty() { "100" } else { value },
                "--time-min" => options.min_time = value,
                "-w" | "--nodelist" => options.named_nodes = value,
                "-x" | "--exclude" => options.excluded_nodes = value,
                "-n" | "--ntasks" => options.tasks = value,
                "--ntasks-per-node" | "--tasks-per-node" => options.node_tasks = value,
                "--ntasks-per-gpu" => options.gpu_tasks = value,
                "-c" | "--cpus-per-task" => options.task_cpus = value,
                "--gpus-per-task" => options.task_gpus = value,
                "--tres-per-task" => options.task_tres = value,
                "--gpus-per-socket" => options.socket_gpus = value,
                "--sockets-per-node" => options.sockets = value,
                "-d" | "--dependency" | "--depend" => options.dependency = value,
                "-b" | "--begin" => options.begin = value,
                "-H" | "--hold" => options.begin = option,
                "-a" | "--array" => options.array = value,
                "-J" | "--job-name" => options.name = value,
                "-p" | "--partition" => options.partitions = value,
                "--mem" => options.node_memory = value,
                "--mem-per-cpu" => options.core_memory = value,
                "-C" | "--constraint" => options.constraint = value,
                "--gres" => options.gres = value,
                "--gpus-per-node" => options.node_gpus = value,
                "-G" | "--gpus" => options.gpus = value,
                "-L" | "--licenses" => options.licenses = value,
                "--reservation" => options.reservation = value,
                // These have words of their own, up to the next long option.
                "--wrap" | "--comment" => {
                    is_wrapped |= option == "--wrap";
                    while words.next_if(|next| !next.starts_with("--")).is_some() {}
                }
                _ => {}
            }
        }
        options
    }

    /// How many tasks of its array may be under way at once.
    pub(super) fn throttle(&self) -> Option<u32> {
        self.array.split_once('%')?.1.parse().ok().filter(|&limit| limit > 0)
    }

    /// The ids that `task` of an array waits for, and whether those are all that it waits for.
    pub(super) fn dependencies(&self, task: Option<&str>) -> (Vec<(String, Milestone)>, bool) {
        // With `?`, any one of them will do.
        if self.dependency.contains('?') {
            return (Vec::new(), false);
        }
        let (mut named, mut is_all) = (Vec::new(), self.begin.is_empty());
        for item in self.dependency.split(',').filter(|item| !matches!(*item, "" | "singleton")) {
            let (kind, ids) = item.split_once(':').unwrap_or(("afterany", item));
            let milestone = match kind {
                "after" => Milestone::Start,
                "afterok" | "aftercorr" => Milestone::Success,
                _ => Milestone::End,
            };
            for id in ids.split(':') {
                // `12+5` adds a delay of five minutes.
                is_all &= !id.contains('+');
                let id = id.split('+').next().unwrap_or(id);
                let task = task.filter(|_| kind == "aftercorr");
                named.push((task.map_or(id.to_owned(), |task| format!("{id}_{task}")), milestone));
            }
        }
        (named, is_all)
    }
}
