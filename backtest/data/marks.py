"""What is known about a column's timing, apart from its dates."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

Rule = Literal["last", "sum", "compound"]
RULES = ("last", "sum", "compound")


@dataclass(frozen=True)
class Marks:
    """``lag`` is the months from a period's end until its value is published.

    A value that is ``of_next_period``, such as its expected return, suits no other frequency.
    """

    lag: int = 0
    hindsight: bool = False
    rule: Rule = "last"
    note: str = ""
    of_next_period: bool = False

    @classmethod
    def strictest(cls, parts: Collection[Marks]) -> Marks:
        """The marks of a value that was computed from all of these."""
        notes: list[str] = []
        for note in sorted({part.note for part in parts}, key=lambda note: (-len(note), note)):
            if note and not any(note in kept for kept in notes):
                notes.append(note)
        lag = max((part.lag for part in parts), default=0)
        return cls(lag, any(part.hindsight for part in parts), note=" ".join(notes))
