"""Checks that evalys loads a `--jobs-out` file and draws its Gantt chart.

Usage: gantt.py GRIDWEAVE [CHART.png], with the packages that evalys.sh installs.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import matplotlib.pyplot as plt
from evalys.jobset import JobSet
from evalys.visu.gantt import plot_gantt

CASES = Path(__file__).resolve().parents[1] / "harness/tests/it/logs/cases"
RUNS = {
    "one cluster, with rejected jobs": ["--trace", "sacct-parsable2.txt", "--cores", "8"],
    "two sites, with a job of no length": ["--trace", "jobs.csv", "--scheduler", "least-wait"],
    "a real Slurm, with locks": ["--trace", "sacct-parsable2.txt", "--locks", "tape,display"],
}


def check(gridweave: Path, flags: list[str], folder: Path, chart: Path | str) -> int:
    file = folder / "jobs.csv"
    command: list[Path | str] = [gridweave, "run", *flags, "--jobs-out", file, "--format", "json"]
    finished = subprocess.run(command, cwd=CASES, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr
    results = json.loads(finished.stdout)

    jobs = JobSet.from_csv(file)
    completed = jobs.df[jobs.df.success == 1]
    assert len(jobs.df) == results["jobs"]["submitted"]
    assert len(completed) == results["jobs"]["completed"]
    assert abs(completed.waiting_time.mean() - results["wait_s"]["mean"]) < 1e-5
    assert (completed.proc_alloc == completed.requested_number_of_resources).all()
    cores = sum(site["cores"] for site in results["sites"])
    assert jobs.utilisation["load"].max() <= cores

    plot_gantt(jobs)
    boxes = [patch.get_bbox() for patch in plt.gca().patches]
    work = (completed.execution_time * completed.requested_number_of_resources).sum()
    assert abs(sum(box.width * box.height for box in boxes) - work) < 1e-3
    for index, box in enumerate(boxes):
        for other in boxes[:index]:
            shared = box.intersection(box, other)
            assert shared is None or shared.width * shared.height < 1e-3, "two jobs share a core"
    plt.savefig(chart)
    plt.close("all")
    return len(jobs.df)


def main(gridweave: str, chart: str | None = None) -> None:
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        for name, flags in RUNS.items():
            count = check(Path(gridweave).resolve(), flags, folder, chart or folder / "gantt.png")
            print(f"evalys drew {count} jobs: {name}")


if __name__ == "__main__":
    main(*sys.argv[1:])
