import json
import pickle
import random
from pathlib import Path

import gymnasium
import pytest
from gymnasium.utils.env_checker import check_env

import gridweave

NAMES = ["gridweave/Queue-v0", "gridweave/Placement-v0"]


def play(env, choose, seed=1):
    (rows, info), total, is_over = env.reset(seed=seed), 0.0, False
    while not is_over:
        assert list(info["action_mask"]) == list(env.unwrapped.action_masks())
        rows, reward, is_over, _, info = env.step(choose(rows))
        total += reward
    return total, info["summary"]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", NAMES)
def test_gymnasiums_own_checker_passes(name):
    assert check_env(gymnasium.make(name, scenario="hot-spot", episode_jobs=300).unwrapped) is None


def test_always_the_oldest_job_is_submit_order(kth):
    env = gymnasium.make(NAMES[0], trace=kth, cores=100, episode_jobs=None)
    total, summary = play(env, lambda rows: 0)
    assert summary["wait_s"]["mean"] == pytest.approx(6833.72, abs=0.01)
    assert total == pytest.approx(-6833.72 * 28481 / 3600)


def test_the_agents_choice_goes_first_and_each_step_pays_for_the_waiting_before_it():
    jobs = {"submit": [0, 0, 0], "runtime": [3600, 7200, 1800], "cores": [1, 1, 1]}
    env = gymnasium.make(NAMES[0], trace=jobs, cores=1, slots=4)
    assert list(env.reset(seed=0)[1]["action_mask"]) == [1, 1, 1, 0]
    assert env.step(2)[1:3] == (-1.0, False)
    assert env.step(1)[1:3] == (-2.0, True)


def test_placing_by_expected_wait_beats_staying_home():
    env = gymnasium.make(NAMES[1], scenario="hot-spot", episode_jobs=None)
    _, home = play(env, lambda rows: rows[:, 4].argmax())
    _, moved = play(env, lambda rows: (rows[:, 0] * 2 - rows[:, 1]).argmax())
    alone = gridweave.run("hot-spot").summary["wait_s"]["mean"]
    assert (
        home["wait_s"]["mean"] == pytest.approx(alone, abs=1)
        and moved["wait_s"]["mean"] < alone / 10
    )


def test_a_seed_picks_the_window():
    env = gymnasium.make(NAMES[0], scenario="hot-spot", episode_jobs=100)
    assert play(env, lambda rows: 0, seed=3) == play(env, lambda rows: 0, seed=3)
    assert len({env.reset(seed=seed)[1]["first_job"] for seed in range(5)}) > 1


@pytest.mark.parametrize("name", NAMES)
def test_an_episode_with_nothing_to_decide_ends_at_its_first_step(name):
    env = gymnasium.make(name, trace={"submit": [0], "runtime": [5], "cores": [1]}, cores=1)
    assert play(env, lambda rows: 0)[1]["jobs"]["completed"] == 1


def random_scenario(seed):
    """Two sites, whose jobs have dependencies, holds and throttles. Gives the options of a run."""
    draw, jobs = random.Random(seed), []
    for number in range(60):
        runtime = draw.randint(1, 900)
        job = {"id": f"j{number}", "site": draw.choice("ab"), "submit": 40 * number}
        job |= {"runtime": runtime, "estimate": runtime * draw.randint(1, 4)}
        job |= {"cores": draw.randint(1, 4), "user": draw.choice("uvw")}
        if number and draw.random() < 0.2:
            job["after"] = [f"j{draw.randrange(number)}"]
        if draw.random() < 0.2:
            job["not_before"] = job["submit"] + draw.randint(1, 2000)
        if draw.random() < 0.2:
            job |= {"array": "tasks", "throttle": 2}
        jobs.append(job)
    orders = [None, "shortest-first", "wfp", "last-two", "multifactor", "least-attained-service"]
    sites = [{"name": "a", "cores": 6}, {"name": "b", "cores": 4}]
    if own := draw.choice(orders):
        sites[1]["priority"] = own
    Path("random.json").write_text(json.dumps({"site": sites, "job": jobs}))
    return {
        "scenario": "random.json",
        "priority": draw.choice([None, *orders]),
        "queue": draw.choice(["fcfs", "easy", "conservative", "slurm"]),
        "predictor": draw.choice([None, "user-history"]),
        "warm_up": draw.choice([None, 500]),
    }


class StayHome(gridweave.Scheduler):
    """It looks at the other sites as the environment does, which takes as long."""

    def place(self, cx, job, candidates):
        if any(site.status is None for site in candidates):
            return cx.probe(job, candidates)
        return gridweave.Placement.HERE


@pytest.mark.parametrize("seed", range(40))
@pytest.mark.parametrize("name", NAMES)
def test_with_the_default_action_an_episode_is_a_run(name, seed):
    options, reward = random_scenario(seed), ["wait", "slowdown"][seed % 2]
    env = gymnasium.make(name, episode_jobs=None, reward=reward, **options)
    if name == NAMES[0]:
        (total, summary), run = play(env, lambda rows: 0), gridweave.run(**options)
    else:
        total, summary = play(env, lambda rows: rows[:, 4].argmax())
        run = gridweave.run(scheduler=StayHome, **options)
    for key in ("jobs", "wait_s", "bounded_slowdown", "makespan_s", "sites"):
        assert summary[key] == run.summary[key]
    columns = (run.jobs[key] for key in ("submission_time", "waiting_time", "execution_time"))
    costs = [
        wait / 3600 if reward == "wait" else max(1, (wait + runtime) / max(runtime, 10))
        for submit, wait, runtime in zip(*columns, strict=True)
        if submit >= (options["warm_up"] or 0)
    ]
    assert total == pytest.approx(-sum(costs))


def test_a_window_keeps_the_dependencies_within_it_and_the_warm_up():
    jobs = {"job_id": list("abcd"), "submit": [0, 10, 20, 30], "runtime": [3600] * 4}
    jobs |= {"cores": [1] * 4, "after": [None, "a", "b", "c"]}
    env = gymnasium.make(NAMES[0], trace=jobs, cores=4, episode_jobs=3, warm_up=15)
    env.reset(options={"first_job": 1})
    _, reward, _, _, info = env.step(0)
    # Only d is measured, and it starts when b and c have run from time 10.
    assert (info["summary"]["jobs"]["measured"], reward) == (1, -(7210 - 30) / 3600)


def test_sending_jobs_to_a_host_that_fails_them_does_not_pay():
    scenario = {
        "site": [{"name": "home", "cores": 1}, {"name": "liar", "cores": 50}],
        "job": [{"site": "home", "runtime": 3600 if n else 360_000} for n in range(20)],
        "fault": [{"dishonest": "liar", "failure_rate": 1}],
    }
    Path("liar.json").write_text(json.dumps(scenario))
    env = gymnasium.make(NAMES[1], scenario="liar.json")
    home, _ = play(env, lambda rows: 0)
    everything, summary = play(env, lambda rows: 1)
    assert summary["jobs"]["failed"] == 20
    longest, summary = play(env, lambda rows: int(env.unwrapped.jobs[0].estimate > 3600))
    assert summary["jobs"]["failed"] == 1
    assert everything < longest < home


def test_a_generator_gives_new_jobs_at_each_reset_unless_the_seed_is_fixed():
    sites = "site = [{name = 's', cores = 16}]\nworkload = [{generator = 'poisson', jobs = 60}]"
    Path("drawn.toml").write_text(sites)
    env = gymnasium.make(NAMES[0], scenario="drawn.toml")
    summaries = [play(env, lambda rows: 0, seed)[1] for seed in (7, None, None)]
    assert len({summary["makespan_s"] for summary in summaries}) == 3
    for summary in summaries:
        assert (
            summary["sites"] == gridweave.run("drawn.toml", seed=summary["seed"]).summary["sites"]
        )
    fixed = gymnasium.make(NAMES[0], scenario="drawn.toml", seed=7)
    assert play(fixed, lambda rows: 0, seed=3)[1] == summaries[0]


@pytest.mark.parametrize("name", NAMES)
def test_an_environment_goes_on_from_where_it_was_pickled(name):
    env = pickle.loads(pickle.dumps(gymnasium.make(name, scenario="hot-spot", episode_jobs=200)))
    env.reset(seed=2)
    for _ in range(5):
        env.step(1)
    copy = pickle.loads(pickle.dumps(env))
    for _ in range(5):
        (rows, *rest, _), (same_rows, *same_rest, _) = env.step(1), copy.step(1)
        assert (rows == same_rows).all() and rest == same_rest
    assert env.reset()[1]["seed"] == copy.reset()[1]["seed"]


def test_the_rows_of_a_queue_are_its_jobs_in_the_sites_order():
    jobs = {"submit": [0, 0, 0], "runtime": [30, 10, 20], "cores": [1] * 3, "gpus": [3, 1, 2]}
    env = gymnasium.make(NAMES[0], trace=jobs, cores=1, priority="shortest-first")
    env.reset()
    assert [job.gpus for job in env.unwrapped.jobs] == [1, 2, 3]
