"""Kubernetes quantities, such as `512Mi` and `250m`, as numbers."""

import re
from decimal import Decimal

UNITS: dict[str, int | Decimal] = {
    "": 1,
    "m": Decimal("0.001"),
    **{unit: 1000**power for power, unit in enumerate("kMGT", 1)},
    **{f"{unit}i": 1024**power for power, unit in enumerate("KMGT", 1)},
}


def quantity(text: str) -> Decimal | None:
    """In bytes, or in CPUs."""
    match = re.fullmatch(r"(\d+(?:\.\d+)?)([A-Za-z]*)", text)
    return Decimal(match[1]) * UNITS[match[2]] if match and match[2] in UNITS else None


def comparable(argument: str, value: object) -> object:
    """An argument's value such that `1Gi` equals `1024Mi`, and a list of keys is a set."""
    if isinstance(value, list):
        return frozenset(map(str, value))
    if isinstance(value, dict):
        return frozenset((name, entry if entry is None else str(entry)) for name, entry in value.items())
    if argument.startswith(("memory_", "cpu_")) and (size := quantity(str(value))) is not None:
        return size
    return str(value)
