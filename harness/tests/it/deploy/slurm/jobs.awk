# Prints the jobs of a recording: submit time, cluster, user, runtime, cores and minutes of time limit.
#
#     awk -v proof=sharing -v seed=1 -f jobs.awk

# Park and Miller's generator, since each awk has a rand() of its own.
function draw() { state = state * 16807 % 2147483647; return state / 2147483647 }
function between(low, high) { return low + int(draw() * (high - low + 1)) }
function pick(list,    items, count) { count = split(list, items); return items[between(1, count)] }

# Jobs come in bursts, one every `period` seconds from `first` on.
function bursts(site, users, first, period, size, widths, runtimes,    at, job, runtime, submit) {
    for (at = first; at < 960; at += period) {
        for (job = 0; job < size; job++) {
            submit = at + 2 * job
            runtime = pick(runtimes) + between(0, 9)
            print submit, site, pick(users), runtime, pick(widths), int((runtime + 5) / 60) + 1 | "sort -n"
        }
    }
}

BEGIN {
    state = 1000003 * seed
    if (proof == "sharing") {
        bursts("north", "ann bob cat dan", 0, 160, 16, "1 2 2 4", "30 45 70 100")
        bursts("south", "dan eve fay", 51, 160, 5, "1 2 4 4", "20 30 45")
    } else {
        bursts("north", "ann ann ann bob cat", 0, 120, 12, "1 2 2 4", "20 30 45 70")
    }
}
