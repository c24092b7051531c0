"""What a query returns, and whether a result is a right one."""

import math
from dataclasses import dataclass

Row = tuple[str | None, ...]
"""Each value in the form that a cast to text gives it; `None` is NULL."""

Columns = tuple[tuple[str, str], ...]
"""Names and types, the latter as skep spells them."""

TOLERANCES = {"DOUBLE": 1e-9, "REAL": 1e-5}
"""The relative difference that adding floats in another order may make."""


@dataclass(frozen=True)
class Result:
    """The rows that an engine returned, in its order."""

    columns: Columns
    rows: list[Row]


@dataclass(frozen=True)
class Answer:
    """Every right result of a query. Places that tie in its order have one rank, and a row fits any place of its rank.

    The possible rows are more than the certain ones where a limit cuts a tie.
    """

    columns: Columns
    ranks: list[int]
    certain: list[tuple[int, Row]]
    possible: list[tuple[int, Row]]

    @staticmethod
    def in_any_order(result: Result) -> "Answer":
        rows = [(0, row) for row in result.rows]
        return Answer(result.columns, [0] * len(rows), rows, rows)

    def objection(self, result: Result) -> str | None:
        """Why the result is not a right one, if it is not."""
        if result.columns != self.columns:
            return f"the columns are {result.columns}, not {self.columns}"
        if len(result.rows) != len(self.ranks):
            return f"there are {len(result.rows)} rows, not {len(self.ranks)}"
        certain, possible = list(self.certain), list(self.possible)
        for rank, row in zip(self.ranks, result.rows, strict=True):
            self._take(certain, rank, row)
            if not self._take(possible, rank, row):
                return f"the row {row} is wrong, repeated or out of order"
        return f"the row {certain[0][1]} is missing" if certain else None

    def _take(self, entries: list[tuple[int, Row]], rank: int, row: Row) -> bool:
        """Removes one entry that agrees with the row; an identical one if there is one."""
        close = (entry for entry in entries if entry[0] == rank and self._agree(entry[1], row))
        found = (rank, row) if (rank, row) in entries else next(close, None)
        if found is not None:
            entries.remove(found)
        return found is not None

    def _agree(self, ours: Row, theirs: Row) -> bool:
        return all(_same(a, b, ty) for a, b, (_, ty) in zip(ours, theirs, self.columns, strict=True))


def _same(a: str | None, b: str | None, ty: str) -> bool:
    if a is None or b is None or ty not in TOLERANCES:
        return a == b
    x, y, tolerance = float(a), float(b), TOLERANCES[ty]
    return (math.isnan(x) and math.isnan(y)) or math.isclose(x, y, rel_tol=tolerance, abs_tol=tolerance)
