"""Compares the schedulers on every federation of the bench, and prints the leaderboard's tables.

    python bench/federations.py [FOLDER]

Runs are saved in FOLDER, so that a second call repeats none.
"""

import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean

from program import Json, gridweave, row, traces

TERMS = {
    "free": "",
    "tight": "[sharing]\nmovable = 0.33\nremote_slowdown = 1.1\nlend_at_most = 0.25\n"
    'reclaim_after = "30m"\n',
}
# These swamp small sites, which takes long to simulate and wins nowhere.
BLIND = ("random", "round-robin")
SEEDS = 2


def compare(file: Path, terms: str, folder: Path) -> Json:
    scenario = folder / f"{file.stem}-{terms}.toml"
    scenario.write_text(file.read_text() + TERMS[terms])
    names = ",".join(
        own["name"] for own in gridweave("list")["scheduler"] if own["name"] not in BLIND
    )
    return gridweave(
        "compare",
        scenario,
        f"--scheduler={names}",
        f"--seeds={SEEDS}",
        "--out",
        scenario.with_suffix(""),
    )


def wait(line: Json) -> float:
    return float(line["wait_s"]["mean"])


def report(name: str, terms: str, results: Json) -> float:
    """Prints a row, and gives weave's wait over the least of any other that drops no jobs."""
    lines = {line["policies"]["scheduler"]: line for line in results["ranking"]}
    own = lines.pop("weave")
    rival = min(
        (key for key, line in lines.items() if not line["demoted"]),
        key=lambda key: wait(lines[key]),
    )
    waits = ((site["wait_s"] or 0, site["wait_alone_s"] or 0) for site in own["sites"])
    worse = sum(shared > max(1.01 * alone, alone + 1) for shared, alone in waits)
    ratio = wait(own) / wait(lines[rival])
    cells = [
        f"{wait(lines['local']):,.0f}",
        f"{wait(own):,.0f}",
        f"`{rival}`",
        f"{wait(lines[rival]):,.0f}",
    ]
    dropped = " and drops jobs" if own["demoted"] else ""
    row(
        name,
        terms,
        *cells,
        f"{ratio:.2f}{dropped}",
        f"{own['messages_per_job']['mean']:.1f}",
        worse,
    )
    return ratio


def main(folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    (folder / "traces").unlink(missing_ok=True)
    (folder / "traces").symlink_to(traces())
    for part in ("held-out", "tuning"):
        row(
            part,
            "Terms",
            "Alone",
            "`weave`",
            "Best other",
            "Its wait",
            "Ratio",
            "Messages a job",
            "Sites worse",
        )
        row("---", "---", "--:", "--:", "---", *["--:"] * 4)
        files = sorted((Path(__file__).parent / part).glob("*.toml"))
        ratios = [
            report(file.stem, terms, compare(file, terms, folder))
            for terms in TERMS
            for file in files
        ]
        print(f"\nThe ratios have a geometric mean of {geometric_mean(ratios):.2f}.\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as work:
        main(Path(sys.argv[1] if len(sys.argv) > 1 else work))
