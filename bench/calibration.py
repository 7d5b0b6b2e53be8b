"""Fits each log's first half, and holds the model against the waits of the second.

python bench/calibration.py [LOG ...]
"""

import csv
import sys
import tempfile
import time
from pathlib import Path
from statistics import fmean, geometric_mean

from program import gridweave, row, traces

# Each with its cores, unless the log or its scenario gives the sites.
LOGS = {
    "MetaCentrum": ("metacentrum.toml", None),
    "HPC2N": ("swf/HPC2N-2002-2.1-cln.swf.gz", 240),
    "COARE": ("swf/COARE-Saliksik-2020.swf.gz", 1728),
    "ub-micro": ("ub-micro/sacct.txt", 120),
    "Theta": ("csv/theta-2023.csv.gz", 4392 * 64),
    "Philly": ("csv/philly-2017.csv.gz", None),
    "PBS-fairshare": ("swf/PBS-fairshare-easy.swf.gz", 4),
}
# No choice in the method was made with these in view.
OTHERS = {
    "RICC": ("swf/RICC-2010-2.swf.gz", 8192),
}


def replay(scenario: list[str], folder: Path) -> list[tuple[float, float, float]]:
    """The submit time, the recorded wait and the simulated one of each job that has both."""
    gridweave("run", *scenario, "--jobs-out", folder / "jobs.csv")
    with (folder / "jobs.csv").open(newline="") as file:
        jobs = [job for job in csv.DictReader(file) if job["recorded_wait"] and job["waiting_time"]]
    columns = ("submission_time", "recorded_wait", "waiting_time")
    return sorted(
        (float(job[columns[0]]), float(job[columns[1]]), float(job[columns[2]])) for job in jobs
    )


def judge(name: str, folder: Path) -> tuple[float, float]:
    """Prints the log's row, and gives by what factors the unfitted and the fitted model are off."""
    file, cores = (LOGS | OTHERS)[name]
    given = [str(traces() / file)] if file.endswith(".toml") else [f"--trace={traces() / file}"]
    given += [f"--cores={cores}"] if cores else []
    unfitted = replay(given, folder)
    middle = unfitted[len(unfitted) // 2][0]
    since = time.perf_counter()
    gridweave("calibrate", *given, f"--until={middle:.0f}s", "--out", folder / f"{name}.toml")
    seconds = time.perf_counter() - since
    fitted = replay([str(folder / f"{name}.toml")], folder)
    recorded = fmean(wait for submit, wait, _ in unfitted if submit >= middle)
    before, after = (
        fmean(job[2] for job in jobs if job[0] >= middle) for jobs in (unfitted, fitted)
    )
    off = [max(wait / recorded, recorded / max(wait, 1)) for wait in (before, after)]
    row(
        name,
        *(f"{wait:,.0f}" for wait in (recorded, before, after)),
        f"{off[1]:.2f}",
        f"{seconds:.0f} s",
    )
    return off[0], off[1]


if __name__ == "__main__":
    row("Log", "Recorded", "Unfitted", "Fitted", "Off by", "Time to fit")
    row("---", *["--:"] * 5)
    with tempfile.TemporaryDirectory() as work:
        factors = [judge(name, Path(work)) for name in sys.argv[1:] or LOGS]
    before, after = map(geometric_mean, zip(*factors, strict=True))
    print(f"\nAs a geometric mean, off by {before:.2f} unfitted and by {after:.2f} fitted.")
