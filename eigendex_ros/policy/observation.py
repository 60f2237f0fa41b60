"""Assembles a contract's terms into the network's input."""

from collections.abc import Callable
from functools import cache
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


class Observer:
    """Computes observations for a batch."""

    def __init__(self, contract: Contract, example: Signals) -> None:
        """`example` gives the terms' widths."""
        specs = contract.observation.terms
        self.built_in = all(spec.term.lower() in TERMS for spec in specs)
        self._terms = [_build(contract, spec) for spec in specs]
        widths = [term(example)[0].size for term in self._terms]
        self.slices: list[tuple[str, slice]] = []  # A term may appear more than once.
        self.size = 0
        for spec, width in zip(specs, widths, strict=True):
            self.slices.append((spec.term, slice(self.size, self.size + width * spec.history)))
            self.size += width * spec.history
        if self.size > MAX_SIZE:
            raise InputError(f"the observation has {self.size:,} values; the limit is {MAX_SIZE:,}")
        self._scale = np.repeat([[spec.scale for spec in specs]], widths, 1)
        limits = np.repeat([np.inf if spec.clip is None else spec.clip for spec in specs], widths)
        self._limits = limits if np.isfinite(limits).any() else None
        self.history = History(specs, widths) if self.size > sum(widths) else None

    def newest(self, signals: Signals) -> np.ndarray:
        """(batch, n) in float32: the whole observation, unless a term has a history."""
        batch = len(signals.q_rad)
        values = np.concatenate([term(signals).reshape(batch, -1) for term in self._terms], 1)
        if self._limits is not None:
            values = np.minimum(np.maximum(values, -self._limits), self._limits)
        return (values * self._scale).astype(np.float32)


class History:
    """Each term's last values, oldest first."""

    def __init__(self, specs: tuple[TermSpec, ...], widths: list[int]) -> None:
        columns = np.split(np.arange(sum(widths)), np.cumsum(widths)[:-1])
        filled, shifted, start = [], [], sum(widths)
        for spec, own in zip(specs, columns, strict=True):
            filled.append(np.tile(own, spec.history))
            shifted += [start + np.arange(len(own), len(filled[-1])), own]
            start += len(filled[-1])
        # Both index the newest values followed by the last observation.
        self._filled, self._shifted = np.concatenate(filled), np.concatenate(shifted)

    def advance(self, last: np.ndarray, newest: np.ndarray, fresh: np.ndarray) -> np.ndarray:
        """Updates `last`. In a `fresh` row, each value fills its history, as in Isaac Lab."""
        shifted = np.concatenate([newest, last], 1).take(self._shifted, 1)
        last[:] = np.where(fresh, newest.take(self._filled, 1), shifted)
        return last.astype(np.float32)


def _build(contract: Contract, spec: TermSpec) -> Term:
    factory = _checked(spec.term)
    try:
        return factory(contract, **(spec.model_extra or {}))
    except ValidationError as error:
        raise InputError(f"observation term {spec.term}: {describe(error)}") from None
    except InputError as error:
        raise InputError(f"observation term {spec.term}: {error}") from None


@cache  # Building a validator takes as long as 20 ticks.
def _checked(name: str) -> Callable[..., Term]:
    return validate_call(_find(name))


def _find(name: str) -> Callable[..., Term]:
    if name.lower() in TERMS:
        return TERMS[name.lower()]
    installed = entry_points(group=ENTRY_POINT_GROUP)
    if name not in installed.names:
        raise unknown("observation term", name, [*TERMS, *sorted(installed.names)])
    return installed[name].load()
