"""Numbers: typed into a cell, or held in a variable."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np

from autograder.check import session
from autograder.check.base import RIGHT, Check, Options, TypedCheck, Work, require_share, value_of
from autograder.check.reading import read_number
from autograder.check.values import (
    USUAL_SLIPS,
    Tolerance,
    agreement,
    as_numbers,
    default_tolerance,
    key_of,
    matches,
    show,
)
from autograder.results.errors import UserError
from autograder.results.marks import Mark
from autograder.results.probes import Probe

_THREE_DIGITS = Tolerance(absolute=0.0, relative=5e-3)


@dataclass(frozen=True)
class Target:
    """A key, and the wrong values that have a known cause."""

    key: Any
    tolerance: Tolerance
    slips: Mapping[str, Any]
    slip_credit: float

    def is_hit_by(self, answer: Any) -> bool:
        return matches(answer, self.key, self.tolerance)

    def slip_in(self, answer: Any) -> str:
        return find_slip(self.slips, self.key, lambda wrong, factor: matches(answer, wrong, self.tolerance, factor))


def find_slip(slips: Mapping[str, Any], key: Any, fits: Callable[[Any, float], bool]) -> str:
    """The first slip that fits, the instructor's before the usual ones."""
    candidates = [(message, wrong, 1.0) for message, wrong in slips.items()]
    candidates += [(message, key, factor) for message, factor in USUAL_SLIPS.items()]
    return next((message for message, wrong, factor in candidates if fits(wrong, factor)), "")


@dataclass(frozen=True, kw_only=True)
class TypedNumberCheck(TypedCheck):
    target: Target

    def judge(self, work: Work) -> Mark:
        typed = read_number(work.text(self.cell), unit=self.cell.magic.options)
        share, reason, review = 0.0, "That is not right.", ""
        if self.target.is_hit_by(typed.value):
            share, reason = 1.0, RIGHT
        elif typed.other is not None and self.target.is_hit_by(typed.other):
            reason, review = "A person will look at how it is written.", f"Right only if {typed.if_meant}."
        elif slip := self.target.slip_in(typed.value):
            share, reason = self.target.slip_credit, slip
        return Mark(share, f"Read as {typed}. {reason}", review=review, answer=str(typed), secret=show(self.target.key))


@dataclass(frozen=True, kw_only=True)
class VariableCheck(Check):
    target: Target
    partial: bool

    @property
    def probes(self) -> tuple[Probe, ...]:
        return (Probe(self.name),)

    @property
    def needs(self) -> tuple[tuple[str, str], ...]:
        return ((self.name, "value" if as_numbers(self.target.key) is None else "numeric"),)

    def judge(self, work: Work) -> Mark:
        answer = value_of(self.name, work.replies[0])
        right = agreement(answer, self.target.key, self.target.tolerance)
        share, reason = 1.0, RIGHT
        if not right.all():
            share = float(right.mean()) if self.partial and not _is_uniform(answer) else 0.0
            reason = f"{right.mean():.0%} of the entries are right." if share else "The value is not right."
            if slip := self.target.slip_in(answer):
                share, reason = max(share, self.target.slip_credit), slip
        return Mark(share, reason, answer=show(answer), secret=show(self.target.key))


def _is_uniform(answer: Any) -> bool:
    """Whether it is a placeholder such as `np.zeros(n)`, whose right entries are luck."""
    array = as_numbers(list(answer.values()) if isinstance(answer, dict) else answer)
    return array is not None and bool((array == array.flat[0]).all())


def number(
    name: str,
    *,
    tol: float | None = None,
    rtol: float | None = None,
    key: Any = None,
    slips: Mapping[str, Any] | None = None,
    slip_credit: float = 0.0,
    partial: bool = True,
    **options: Unpack[Options],
) -> None:
    """Compare the `%%number` cell or the variable `name` with the model's, within `tol` or `rtol`."""
    notebook = session.current()
    cell = notebook.typed_cell(name, "number")
    if key is None:
        key = notebook.typed_number(name) if cell else notebook.value(name)
    key = key_of(key)
    if key is None:
        raise UserError(f"The model's {name} is None.")
    tolerance = Tolerance.of(tol, rtol) or (_typed_tolerance(key) if cell else default_tolerance(name, [key]))
    wrong = {message: key_of(value) for message, value in (slips or {}).items()}
    target = Target(key, tolerance, wrong, require_share("slip_credit", slip_credit))
    for message, value in wrong.items():
        if target.is_hit_by(value):
            raise UserError(f"The slip {message!r} is within the tolerance of the key, so it would be marked right.")
    if cell:
        notebook.add(TypedNumberCheck(name=name, cell=cell, target=target, **options))
    else:
        notebook.add(VariableCheck(name=name, target=target, partial=partial, **options))


def _typed_tolerance(key: Any) -> Tolerance:
    """A count must be exact; anything else needs three significant digits."""
    return Tolerance(relative=1e-12) if np.all(np.round(key) == key) else _THREE_DIGITS
