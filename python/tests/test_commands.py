import json
import os
import pickle
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas
import polars
import pytest

import gridweave

COMMAND = Path(sys.executable).with_name("gridweave")
JOBS = {
    "submit": [0, 10, 20],
    "runtime": [100, 100, 100],
    "cores": [1, 1, 1],
    "user": ["=a", "<b>", None],
}


def test_the_summary_is_what_the_command_prints():
    printed = subprocess.check_output(
        [COMMAND, "run", "hot-spot", "--scheduler=weave", "--format=json"]
    )
    assert gridweave.run("hot-spot", scheduler="weave").summary == json.loads(printed)


@pytest.mark.parametrize("frame", [dict, pandas.DataFrame, polars.DataFrame])
def test_a_table_goes_in_and_a_table_comes_out(frame):
    jobs = gridweave.run(trace=frame(JOBS), cores=1).jobs
    assert list(frame(jobs)["waiting_time"]) == [0, 90, 180]
    assert jobs["user"] == JOBS["user"]
    assert "&lt;b&gt;" in jobs._repr_html_()


def test_dates_durations_and_gaps_of_a_frame_are_read():
    submit = pandas.to_datetime(["2024-01-31 20:00:00", "2024-01-31 20:01:30"], utc=True)
    runtime = pandas.to_timedelta(["1h", "90s"])
    frame = pandas.DataFrame(
        {"submit": submit, "runtime": runtime, "cores": [2.0, 1.0], "estimate": [7200, None]}
    )
    jobs = gridweave.read_log(frame).jobs
    assert jobs["submit"][1] - jobs["submit"][0] == 90
    assert (jobs["runtime"], jobs["estimate"], jobs["cores"]) == ([3600, 90], [7200, 90], [2, 1])


def test_a_log_that_was_read_replays_as_its_file(kth):
    waits = gridweave.run(
        trace=gridweave.read_log(kth).jobs | {"site": [None] * 28481}, cores=100
    ).summary["wait_s"]
    assert waits["mean"] == pytest.approx(6833.72, abs=0.01)


def test_the_jobs_are_those_of_the_file_and_a_run_can_be_pickled():
    run = pickle.loads(pickle.dumps(gridweave.run("lock-heavy", jobs_out="jobs.csv")))
    written = pandas.read_csv("jobs.csv", dtype=str, keep_default_na=False)
    assert list(run.jobs) == list(written)
    for name, cells in run.jobs.items():
        pairs = zip(cells, written[name], strict=True)
        assert all(not text if own is None else type(own)(text) == own for own, text in pairs), name


def test_a_table_is_no_file(monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", "absent")
    Path("jobs.csv").write_text("submit,runtime,cores\n0,1,1\n")
    run = gridweave.run(trace=[JOBS, JOBS], cores=1, jobs_out="jobs.csv")
    assert [site["name"] for site in run.summary["sites"]] == ["jobs-1", "jobs-2"]
    assert run.summary["jobs"]["completed"] == 6


class Signed(gridweave.QueuePolicy):
    def __init__(self, sign):
        self.sign = sign

    def rank(self, job, now):
        return self.sign * job.estimate


def test_threads_with_two_instances_of_one_class_get_their_own_results():
    jobs = {"submit": [0, 1, 2], "runtime": [100, 50, 10], "cores": [4, 4, 4]}

    def total_wait(sign):
        return sum(gridweave.run(trace=jobs, cores=4, priority=Signed(sign)).jobs["waiting_time"])

    with ThreadPoolExecutor(4) as threads:
        waits = list(threads.map(total_wait, [1, -1] * 100))
    assert waits == [109 + 98, 99 + 148] * 100


def test_a_policy_is_known_only_to_the_call_that_has_it():
    gridweave.run(trace=JOBS, cores=1, priority=Signed(1))
    with pytest.raises(gridweave.InputError, match="signed"):
        gridweave.run(trace=JOBS, cores=1, priority="signed")


def test_a_report_has_the_command_that_repeats_it():
    options = {"scheduler": ["local"], "set": None, "as_published": True, "out": "out"}
    summary = gridweave.compare("hot-spot", seeds=2, **options).summary
    line = "gridweave compare hot-spot --as-published --scheduler=local --seeds=2"
    assert line in Path("out/report.html").read_text()
    printed = subprocess.check_output([COMMAND, *line.split()[1:], "--format=json"])
    assert summary == json.loads(printed)


def test_every_result_shows_itself():
    results = [
        gridweave.run("hot-spot"),
        gridweave.compare("hot-spot", scheduler="local", seeds=1),
        gridweave.study("hot-spot", scheduler="local", seeds=1),
        gridweave.read_log(JOBS),
    ]
    assert all("<td>" in result._repr_html_() and "\n" in repr(result) for result in results)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"trace": "absent.swf"}, "absent.swf"),
        ({"trace": 7}, "not int"),
        ({"trace": {"submit": [0], "cores": [1, 2]}}, "differ in length"),
        ({"scheduler": "least-wiat"}, "least-wait"),
        ({"seeed": 2}, "--seed"),
        ({"scheduler": gridweave.Filter}, "of that kind"),
        ({"discovery": gridweave.Discovery}, "must define `discover`"),
    ],
)
def test_bad_input_names_its_cause(options, cause):
    with pytest.raises(gridweave.InputError, match=cause):
        gridweave.run(**options)


def test_a_skipped_row_is_a_warning():
    with pytest.warns(gridweave.InputWarning, match="skipped"):
        gridweave.run(trace=JOBS | {"runtime": [100, "soon", 100]}, cores=1)


@pytest.fixture
def _heeding_ctrl_c():
    # A shell starts a background job with the signal ignored, and Python leaves it so.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, inherited)


@pytest.mark.usefixtures("_heeding_ctrl_c")
def test_other_threads_run_meanwhile_and_ctrl_c_stops_the_run():
    sites = "site = [{name = 's', count = 2000, cores = 4}]"
    Path("long.toml").write_text(sites + "\nworkload = [{generator = 'poisson', jobs = 500000}]")
    before = threading.active_count()
    timer = threading.Timer(1, os.kill, (os.getpid(), signal.SIGINT))
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        gridweave.run("long.toml", scheduler="earliest-start")
    timer.join()
    for thread in threading.enumerate()[before:]:
        thread.join(60)
    assert threading.active_count() == before


def test_the_command_loads_the_policies_of_a_file():
    Path("own.py").write_text(
        "import gridweave\nclass Wide(gridweave.QueuePolicy):\n def rank(s, j, t): return -j.cores"
    )
    printed = subprocess.check_output(
        [COMMAND, "--plugin", "own.py", "run", "--priority=wide", "--format=json"]
    )
    assert json.loads(printed)["priority"]["type"] == "wide"
