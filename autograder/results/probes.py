"""How the judge asks a student's process for values.

Plain data is None, booleans, numbers (infinite, NaN, complex and fractions too), text, bytes, NumPy arrays of those,
and lists, tuples, sets and dicts of plain data. A sympy expression crosses as its LaTeX, and a pandas object as an
array.
"""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Probe:
    """Read the variable `name`, or call it if there are `args`."""

    name: str
    args: tuple[Any, ...] | None = None
    kwargs: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Reply:
    value: Any = None
    error: str = ""  # The name of the exception or limit. Student code chooses it, so it may carry a hidden input.
