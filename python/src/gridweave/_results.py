"""What the commands give."""

import html
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from . import _native

Json = dict[str, Any]
Cell = str | int | float | None

_SHOWN_ROWS = 10


def _cell(value: Cell) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
    return "" if value is None else str(value)


class _Shown:
    """Shows itself as a caption and a small table, in a terminal and in a notebook."""

    def _view(self) -> tuple[str, list[Sequence[Cell]]]:
        raise NotImplementedError

    def __repr__(self) -> str:
        caption, rows = self._view()
        cells = [[_cell(value) for value in row] for row in rows]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)
        return "\n".join([caption, *lines])

    def _repr_html_(self) -> str:
        def line(row: Iterable[Cell], tag: str) -> str:
            cells = (f"<{tag}>{html.escape(_cell(value))}</{tag}>" for value in row)
            return f"<tr>{''.join(cells)}</tr>"

        caption, (header, *rows) = self._view()
        body = "".join(line(row, "td") for row in rows)
        return f"<p>{html.escape(caption)}</p><table>{line(header, 'th')}{body}</table>"


class Table(_Shown, dict[str, list[Any]]):
    """A dict of columns, which `pandas.DataFrame` and `polars.DataFrame` take."""

    def _view(self) -> tuple[str, list[Sequence[Cell]]]:
        first = zip(*(column[:_SHOWN_ROWS] for column in self.values()), strict=True)
        return f"{len(next(iter(self.values()), [])):,} rows", [list(self), *first]


@dataclass(repr=False)
class Run(_Shown):
    """One run. `summary` is what `gridweave run --format json` prints."""

    summary: Json
    notes: list[str]
    _jobs: _native.RunJobs = field(compare=False)

    @cached_property
    def jobs(self) -> Table:
        """A row for each job, in the columns of `--jobs-out`."""
        return Table(self._jobs.columns())

    def __getstate__(self) -> dict[str, object]:
        # The engine's records cannot leave the process, but the table can.
        return {"summary": self.summary, "notes": self.notes, "jobs": self.jobs}

    def _view(self) -> tuple[str, list[Sequence[Cell]]]:
        summary = self.summary
        caption = (
            f"{summary['jobs']['completed']:,} of {summary['jobs']['submitted']:,} jobs completed "
            f"under {summary['policies']['scheduler']}, "
            f"with a mean wait of {_cell(summary['wait_s']['mean'])} s"
        )
        rows = (
            (site["name"], site["cores"], site["jobs"]["submitted"], site["wait_s"]["mean"])
            for site in summary["sites"][:_SHOWN_ROWS]
        )
        return caption, [("site", "cores", "jobs", "mean wait (s)"), *rows]


def _ranking(summary: Json) -> Table:
    rows: list[Json] = summary["ranking"]
    table = Table({key: [row[key] for row in rows] for key in ("rank", "name", "load_factor")})
    for key in dict.fromkeys(key for row in rows for key in row["swept"]):
        table[key] = [row["swept"].get(key) for row in rows]
    table["rank_by"] = [_native.key_of_measure(summary["rank_by"])] * len(rows)
    estimates = (key for row in rows for key, own in row.items() if _is_estimate(own))
    for key in dict.fromkeys(estimates):
        table[key] = [(row[key] or {}).get("mean") for row in rows]
        table[f"{key}_ci95"] = [(row[key] or {}).get("ci95") for row in rows]
    return table


def _is_estimate(value: object) -> bool:
    return isinstance(value, dict) and "mean" in value


@dataclass(repr=False)
class Comparison(_Shown):
    """Ranked policies. `summary` is what `gridweave compare --format json` prints."""

    summary: Json
    notes: list[str]

    @cached_property
    def ranking(self) -> Table:
        """A row for each combination at each load and swept value, the best first.

        Each measure has its mean, and in `_ci95` the half width of its 95% interval. `rank_by`
        names the column that it is ranked by.
        """
        return _ranking(self.summary)

    @property
    def failures(self) -> list[Json]:
        """The runs that failed. Their combinations are not ranked."""
        return list(self.summary["failures"])

    def _view(self) -> tuple[str, list[Sequence[Cell]]]:
        table = self.ranking
        settings = list(table)[2 : list(table).index("rank_by")]
        measure = _native.key_of_measure(self.summary["rank_by"])
        names = ["rank", "name", *(key for key in settings if len(set(map(repr, table[key]))) > 1)]
        names += [measure, f"{measure}_ci95"]
        rows = zip(*(table[name] for name in names), strict=True)
        return " ".join(self.summary["answers"]), [names, *rows]


@dataclass(repr=False)
class Study(_Shown):
    """A decision. `summary` is what `gridweave study --format json` prints."""

    summary: Json
    notes: list[str]

    def _view(self) -> tuple[str, list[Sequence[Cell]]]:
        rows = (
            (row["rank"], row["name"], row["wait_s"]["mean"]) for row in self.summary["ranking"]
        )
        return self.summary["decision"], [("rank", "policies", "mean wait (s)"), *rows]


@dataclass(repr=False)
class Log(_Shown):
    """A log. `summary` is what `gridweave inspect --format json` prints."""

    summary: Json
    notes: list[str]
    jobs: Table

    def _view(self) -> tuple[str, list[Sequence[Cell]]]:
        return self.jobs._view()
