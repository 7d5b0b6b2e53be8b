"""Running the `gridweave` command that the environment names."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any

Json = dict[str, Any]


def traces() -> Path:
    """The folder of real logs."""
    if "GRIDWEAVE_TRACES" not in os.environ:
        raise SystemExit("set GRIDWEAVE_TRACES to the folder of real logs")
    return Path(os.environ["GRIDWEAVE_TRACES"]).resolve()


def gridweave(*arguments: str | Path) -> Json:
    """What `GRIDWEAVE`, or else `gridweave`, prints as JSON."""
    command = [os.environ.get("GRIDWEAVE", "gridweave"), *arguments, "--format=json"]
    finished = subprocess.run(command, capture_output=True, text=True, check=False)
    if finished.returncode != 0:
        raise SystemExit(finished.stderr)
    result: Json = json.loads(finished.stdout)
    return result


def row(*cells: object) -> None:
    """Prints a row of a Markdown table."""
    print("|", " | ".join(map(str, cells)), "|", flush=True)
