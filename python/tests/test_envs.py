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
