"""Aligns the cube's whole pattern with the images. Decoded tags only suggest where to start."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice

import numpy as np

from eigendex_ros.geometry import pose_to_matrix, quat_from_rotvec
from eigendex_ros.perception.fitting import Fit, Solver
from eigendex_ros.perception.markers import pattern
from eigendex_ros.perception.markers.layout import Layout
from eigendex_ros.perception.markers.tags import poses_from_tags
from eigendex_ros.perception.raster import apply
from eigendex_ros.perception.view import View

_ROUGH_REACHES_CELLS, _FINE_REACHES_CELLS = (0.9, 0.9, 0.6), (0.4, 0.2, 0.1)
_MAX_REPEATS, _SETTLED_M = 4, 0.0003
_FAST_M = 0.005
_QUICK_WINDOW_PX = 13  # If it finds no tag, the whole image is still searched in full.
_MARGIN_M = 0.02  # How far from its predicted place the cube is looked for first.
_MIN_EVIDENCE = 14  # About two thirds of a 4x4 tag.
_CLEAR_SHARE, _CLEAR_EVIDENCE = 0.6, 45
_CLEAR_EDGE_SHARE = 0.75
_EDGE_ERROR_PX = 0.3
_MAX_ERROR_M = 0.002
_NUDGES, _NUDGE_RAD, _NUDGE_M, _NUDGES_REFINED = 400, 0.09, 0.003, 4


@dataclass(frozen=True, eq=False)
class _Match:
    T: np.ndarray
    edges: float
    evidence: int
    against: int
    most: int
    error_m: float

    @property
    def clear(self) -> bool:
        """It reads so well that no other start could do better."""
        enough = min(max(_CLEAR_SHARE * self.most, _MIN_EVIDENCE / 2), _CLEAR_EVIDENCE)
        return self.evidence >= enough and self.against <= 0.03 * self.evidence

    @property
    def sure(self) -> bool:
        # One face can be in place while another is a cell off, so evidence alone is not enough.
        return self.evidence - 3 * self.against >= _MIN_EVIDENCE and self.edges >= 2 * _MIN_EVIDENCE


class MarkerTracker:
    needs_depth = False

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._edges, self._cells = pattern.tabulate(layout)
        self._sparse_edges = self._edges[::2].copy()
        rims = 4 * (layout.dictionary.markerSize + 2) * len(layout.ids)
        self._edges_per_step = _CLEAR_EDGE_SHARE * len(self._edges) / (len(self._edges) - rims)
        self.solver = Solver(layout.surface().vertices_m)
        spread = np.random.default_rng(0).standard_normal((2, _NUDGES, 3))
        turns = quat_from_rotvec(_NUDGE_RAD * spread[1])
        self._nudges = pose_to_matrix(np.hstack([_NUDGE_M * spread[0], turns]))
        self.reset()

    def reset(self) -> None:
        self._fast = False  # Whether the cube last moved too far for a guess to be worth trying.
        self._failure: tuple[Sequence[View], Fit] = (), Fit("missing")

    def follow(self, views: Sequence[View], guesses: Sequence[np.ndarray]) -> Fit:
        """Looks near the guesses, and failing that everywhere."""
        near = self._around(views, guesses)
        matches: list[_Match] = []
        for starts in self._starts(near, guesses) if near else ():
            matches += [self._refine(near, T) for T in starts]
            # A single face that is tilted the wrong way reads well, but misses many of its edges.
            if any(m.clear and m.edges > self._edges_per_step * m.evidence for m in matches):
                break
        if matches and not self._choose(matches, guesses):
            # The margin around the robot may cover most of what is left.
            bare = [replace(view, robot=None) for view in near]
            matches.append(self._refine(bare, max(matches, key=lambda match: match.edges).T))
        if best := self._choose(matches, guesses):
            self._fast = all(self.solver.distance_m(best.T, T) > _FAST_M for T in guesses)
            return Fit("seen", best.T)
        for view in views:
            for starts in poses_from_tags(view, self._layout):
                elsewhere = self._around(views, starts)
                if best := self._choose([self._refine(elsewhere, T) for T in starts], guesses):
                    return Fit("seen", best.T)
        fit = Fit("missing", reason="too little of the cube's pattern is in sight")
        if near and near[0].robot and self._read(near, guesses[0])[2] < 3 * _MIN_EVIDENCE:
            fit = Fit("hidden", reason="the hand hides the cube")
        self._failure = views, fit
        return fit

    def find(self, views: Sequence[View], last: np.ndarray | None) -> Fit:
        """The pattern must prove a pose, so an old guess does no harm."""
        searched, fit = self._failure
        return fit if views is searched else self.follow(views, [] if last is None else [last])

    def _around(self, views: Sequence[View], poses: Sequence[np.ndarray]) -> list[View]:
        if not poses:
            return []
        corners = np.concatenate([apply(T, self.solver.points_m) for T in poses])
        return [near for view in views if (near := view.around(corners, _MARGIN_M))]

    def _starts(
        self, views: Sequence[View], guesses: Sequence[np.ndarray]
    ) -> Iterator[Sequence[np.ndarray]]:
        """Groups of poses to refine, the most promising first."""
        guessed = ([guess] for guess in guesses)
        read = chain.from_iterable(
            islice(poses_from_tags(view, self._layout, _QUICK_WINDOW_PX), 2) for view in views
        )
        yield from chain(read, guessed) if self._fast else chain(guessed, read)
        for guess in guesses[:2]:
            scores = np.zeros(_NUDGES)
            for view in views:
                pattern.score_nudges(self._nudges, *_seen(view, guess), self._sparse_edges, scores)
            yield list(guess @ self._nudges[np.argsort(-scores)[:_NUDGES_REFINED]])

    def _refine(self, views: Sequence[View], T: np.ndarray) -> _Match:
        for reach in _ROUGH_REACHES_CELLS:
            T = self._step(views, T, self._sparse_edges, reach)[0]
        if not self._read(views, T)[0]:
            return _Match(T, 0, 0, 0, 0, np.inf)
        for reach in _FINE_REACHES_CELLS:
            for _ in range(_MAX_REPEATS):
                before, (T, edges, equations) = T, self._step(views, T, self._edges, reach)
                if self.solver.distance_m(before, T) < _SETTLED_M:
                    break
        pixel_m = min((abs(v.T_camera_robot[2] @ T[:, 3]) / v.lens[0] for v in views), default=1)
        error_m = _EDGE_ERROR_PX * pixel_m * self.solver.looseness(equations)
        return _Match(T, edges, *self._read(views, T), error_m)

    def _step(
        self, views: Sequence[View], T: np.ndarray, edges: np.ndarray, reach_cells: float
    ) -> tuple[np.ndarray, float, np.ndarray]:
        equations = np.zeros((6, 7))
        found = sum(pattern.pull_edges(*_seen(v, T), edges, reach_cells, equations) for v in views)
        return self.solver.step(T, equations, damping=0.02), found, equations

    def _read(self, views: Sequence[View], T: np.ndarray) -> tuple[int, int, int]:
        side = self._layout.dictionary.markerSize + 4
        counts = [pattern.read_code(*_seen(view, T), self._cells, side) for view in views]
        evidence, against, most = map(sum, zip((0, 0, 0), *counts, strict=True))
        return evidence, against, most

    def _choose(self, matches: Sequence[_Match], guesses: Sequence[np.ndarray]) -> _Match | None:
        """The best match, if it is sure, precise and without a close rival."""
        best = max(matches, key=lambda match: match.edges * (match.evidence > 0), default=None)
        if best is None or not best.sure or best.error_m > _MAX_ERROR_M:
            return None
        distance_m = self.solver.distance_m
        for rival in matches:
            close = rival.edges > 0.9 * best.edges and rival.evidence > 0.8 * best.evidence
            if close and distance_m(rival.T, best.T) > 2 * _MAX_ERROR_M:
                return None
        # One tag fits two poses. It is believed where it was expected, or if no more could show.
        expected = any(distance_m(guess, best.T) < _MARGIN_M / 2 for guess in guesses)
        one_tag = self._layout.dictionary.markerSize**2 * 1.5
        return best if expected or best.evidence > min(one_tag, best.most / 2) else None


def _seen(view: View, T_robot_object: np.ndarray) -> tuple[np.ndarray, ...]:
    return view.T_camera_robot @ T_robot_object, view.lens, view.gray, view.robot_depth_m
