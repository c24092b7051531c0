"""What the judge needs of an engine."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Protocol

from .answer import Result
from .case import Table


class Planning(Enum):
    """How much of its own optimizer an engine uses."""

    DEFAULT = auto()
    KEEP_JOIN_ORDER = auto()
    NONE = auto()


class Cause(Enum):
    """Why an engine gave no result."""

    DATA = auto()
    """A value overflows or does not convert, or a scalar subquery has several rows."""
    ENGINE = auto()
    """The engine says that it lacks a feature, or has met a bug of its own."""
    QUERY = auto()
    """The engine does not take the text for a valid query."""


@dataclass(frozen=True)
class Failure:
    cause: Cause
    message: str


class Engine(Protocol):
    def load(self, tables: list[Table]) -> None:
        """Makes these the only tables."""

    def run(self, query: str, planning: Planning, seed: float = 0.0) -> Result | Failure:
        """Runs a query. The seed, from 0 to 1, fixes its random numbers."""
