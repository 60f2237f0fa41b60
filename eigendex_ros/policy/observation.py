"""Assembles a contract's terms into the network's input."""

from collections.abc import Callable
from importlib.metadata import entry_points

import numpy as np
from pydantic import ValidationError, validate_call

from eigendex_ros.config import describe
from eigendex_ros.errors import InputError, unknown
from eigendex_ros.policy.contract import Contract, TermSpec
from eigendex_ros.policy.signals import Signals, Term
from eigendex_ros.policy.terms import TERMS

ENTRY_POINT_GROUP = "eigendex_ros.terms"
MAX_SIZE = 100_000
_NO_ROWS = slice(0)


class Observer:
    """Computes observations for a batch, and keeps the terms' histories."""

    def __init__(self, contract: Contract, example: Signals) -> None:
        """`example` fixes the batch size and the terms' widths."""
        self._terms: list[tuple[TermSpec, Term, int, slice]] = []
        self.slices: list[tuple[str, slice]] = []  # A term may appear more than once.
        self.size = 0
        for spec in contract.observation.terms:
            term = _build(contract, spec)
            width = term(example)[0].size
            where = slice(self.size, self.size + width * spec.history)
            self._terms.append((spec, term, width, where))
            self.slices.append((spec.term, where))
            self.size = where.stop
        if self.size > MAX_SIZE:
            raise InputError(f"the observation has {self.size:,} values; the limit is {MAX_SIZE:,}")
        self._last = np.zeros((len(example.q_rad), self.size), dtype=np.float32)

    def observe(self, signals: Signals, fresh: np.ndarray | slice = _NO_ROWS) -> np.ndarray:
        """(batch, size) in float32. Advances the histories, so call it once a tick.

        In the rows that are `fresh`, each value fills its whole history, as in Isaac Lab.
        """
        out = np.empty_like(self._last)
        for spec, term, width, where in self._terms:
            value = term(signals).reshape(-1, width)
            if spec.clip is not None:
                value = np.clip(value, -spec.clip, spec.clip)
            if spec.scale != 1:
                value = value * spec.scale
            newest = where.stop - width
            out[:, newest : where.stop] = value
            if spec.history > 1:
                out[:, where.start : newest] = self._last[:, where.start + width : where.stop]
                out[fresh, where] = np.tile(value[fresh], spec.history)
        self._last[:] = out
        return out


def _build(contract: Contract, spec: TermSpec) -> Term:
    factory = _find(spec.term)
    try:
        return validate_call(factory)(contract, **(spec.model_extra or {}))
    except ValidationError as error:
        raise InputError(f"observation term {spec.term}: {describe(error)}") from None
    except InputError as error:
        raise InputError(f"observation term {spec.term}: {error}") from None


def _find(name: str) -> Callable[..., Term]:
    if name.lower() in TERMS:
        return TERMS[name.lower()]
    installed = entry_points(group=ENTRY_POINT_GROUP)
    if name not in installed.names:
        raise unknown("observation term", name, [*TERMS, *sorted(installed.names)])
    return installed[name].load()
