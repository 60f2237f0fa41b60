"""Finds the object with no guess: tries it on each segment in many orientations."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product

import cv2
import numpy as np

from eigendex_ros.perception.fitting import Fit
from eigendex_ros.perception.markerless.align import COARSE, FINE, Aligner, Evidence
from eigendex_ros.perception.markerless.colors import Colors
from eigendex_ros.perception.markerless.model import Model
from eigendex_ros.perception.markerless.segments import find_segments, principal_axes, spans_m
from eigendex_ros.perception.raster import apply, project
from eigendex_ros.perception.view import View
from eigendex_ros.shapes import Box

_ROLLS = 8
_MAX_SEGMENTS = 4
_LEAST_LENGTH = 0.3  # Of the object's.
_FINALISTS, _MAX_ROUNDS = 6, 3
_MAX_COST, _HOPELESS_COST = 0.25, 0.8
_MIN_LEAD = 0.02  # Of the cost, over the best pose that is really another one.
_SPILL = np.ones((17, 17), np.uint8)
_SAME_M, _SAME_RAD = 0.008, 0.3


@dataclass(frozen=True, eq=False)
class _Candidate:
    cost: float
    evidence: Evidence
    colors: Colors


def search(
    model: Model, view: View, furniture: Sequence[Box], last: np.ndarray | None
) -> tuple[Fit, Colors]:
    """The pose, if exactly one explains a segment, and the colours learned from that segment."""
    size_m = spans_m(model.points_m)[:2]
    segments = [
        (spans_m(points)[:2] / size_m, mask, points)
        for mask, points in find_segments(view, furniture, model.diameter_m)
    ]
    segments = [segment for segment in segments if segment[0][0] > _LEAST_LENGTH]
    segments.sort(key=lambda segment: np.abs(np.log(segment[0] + 0.01)).sum())
    found = [
        candidate
        for _, mask, points in segments[:_MAX_SEGMENTS]
        for candidate in _try_segment(model, view, mask, points, last)
    ]
    found.sort(key=lambda candidate: candidate.cost)
    if not found or found[0].cost > _MAX_COST or not found[0].evidence.good:
        return Fit("missing", reason="nothing in sight has the object's shape"), Colors()
    best = found[0]
    # The less of the object shows, the more a lead may be luck.
    lead = _MIN_LEAD * best.evidence.pixels / best.evidence.matching
    for rival in found[1:]:
        close = rival.cost < 1.1 * best.cost + lead
        if close and not _same(model, rival.evidence.T, best.evidence.T):
            reason = "two poses fit equally well; if the object is symmetric, declare `symmetries`"
            return Fit("missing", reason=reason), Colors()
    return Fit("seen", best.evidence.T), best.colors


def _try_segment(
    model: Model, whole: View, mask: np.ndarray, points_camera: np.ndarray, last: np.ndarray | None
) -> list[_Candidate]:
    points_m = apply(np.linalg.inv(whole.T_camera_robot), points_camera)
    margin_m = 0.03 + max(spans_m(model.points_m)[0] - spans_m(points_m)[0], 0)
    view, window = whole.around(points_m, margin_m), whole.window(points_m, margin_m)
    if view is None or window is None:
        return []
    mask, colors = mask[window].copy(), Colors()
    colors.learn(view.rgb, mask, mask)
    aligner = Aligner(model, [view], {view.camera: colors})
    # At first everything else is pushed far away, so that a table cannot catch a poor start.
    alone = replace(view, depth_m=np.where(mask, view.depth_m, np.float32(9))).halved()
    rough = Aligner(model, [alone], {view.camera: colors})
    starts = [*_starts(model, alone, points_m), *([] if last is None else [last])]
    tried = [rough.judge(rough.refine(T, COARSE)) for T in starts]
    tried.sort(key=lambda evidence: _cost(evidence, mask[::2, ::2]))
    if not tried or _cost(tried[0], mask[::2, ::2]) > _HOPELESS_COST:
        return []
    finalists: list[np.ndarray] = []
    for evidence in tried:
        if len(finalists) < _FINALISTS and not any(_same(model, evidence.T, T) for T in finalists):
            finalists.append(evidence.T)
    poses = [aligner.refine(rough.refine(T, COARSE), FINE) for T in finalists]
    best = min(map(aligner.judge, poses), key=lambda evidence: _cost(evidence, mask))
    # A real segment spills past the object, so the fit is the better teacher of its colours.
    colors = Colors()
    aligner = Aligner(model, [view], {view.camera: colors})
    aligner.learn(best)
    spill = cv2.dilate(best.masks[0][0].view(np.uint8), _SPILL).view(bool)
    mask &= ~spill | (colors.log_odds[tuple(np.moveaxis(view.rgb >> 4, 2, 0))] > -1)
    judged = [aligner.judge(aligner.refine(T, FINE)) for T in poses]
    # Near symmetries are what fool a search, so the winner must have met its own half turns.
    turned: list[np.ndarray] = []
    while True:
        winner = min(judged, key=lambda evidence: _cost(evidence, mask)).T
        if not _in_sight(model, whole, winner):
            return []
        if any(_same(model, winner, T) for T in turned):
            return [_Candidate(_cost(evidence, mask), evidence, colors) for evidence in judged]
        if len(turned) == _MAX_ROUNDS:
            return []
        turned.append(winner)
        for T in winner @ model.turns(np.pi * np.eye(3)):
            starts = [T, rough.refine(T, COARSE)]
            judged += [aligner.judge(aligner.refine(start, FINE, FINE)) for start in starts]


def _cost(evidence: Evidence, mask: np.ndarray) -> float:
    """What the pose leaves unexplained of the segment, and what is missing of the model."""
    silhouette, matches = evidence.masks[0]
    area = max(int(np.count_nonzero(mask)), 1)
    unexplained = np.count_nonzero(mask & ~matches) + np.count_nonzero(mask & ~silhouette)
    stray = 1 - evidence.agreeing / max(evidence.showing, 1)
    unseen = 1 - evidence.matching / max(evidence.pixels - evidence.covered, 1)
    return float(unexplained / 2 + evidence.through) / area + 0.3 * (stray + unseen)


def _in_sight(model: Model, view: View, T: np.ndarray) -> bool:
    """A part of the object at the image's rim could be a part of anything."""
    pixels = project(view.lens, apply(view.T_camera_robot @ T, model.points_m))
    return ((pixels >= 0) & (pixels < view.rgb.shape[1::-1])).all(1).mean() > 0.9


def _starts(model: Model, view: View, points_m: np.ndarray) -> Iterator[np.ndarray]:
    """The model's long axis along the segment's, both ways round and at each roll."""
    own, seen = principal_axes(model.points_m), principal_axes(points_m)
    size_m, length_m = spans_m(model.points_m), spans_m(points_m)[0]
    for axis, flip, roll in product(range(3), (1, -1), range(_ROLLS)):
        if axis and size_m[axis] < 0.65 * size_m[0]:
            continue
        turn = cv2.Rodrigues(np.array([2 * np.pi * roll / _ROLLS, 0, 0]))[0]
        T = np.eye(4)
        T[:3, :3] = (seen * [flip, flip, 1]) @ turn @ np.roll(own, -axis, axis=1).T
        T[:3, 3] = points_m.mean(0) - T[:3, :3] @ model.points_m.mean(0)
        if len(visible := model.look(view, T, COARSE[0]).surface[:, :3]) == 0:
            continue
        visible = apply(T, visible)
        T[:3, 3] += points_m.mean(0) - visible.mean(0)
        yield T
        if size_m[axis] - length_m > 0.03:  # Part is hidden: line up either end as well.
            along = (points_m - points_m.mean(0)) @ seen[:, 0]
            drawn = (visible - visible.mean(0)) @ seen[:, 0]
            for end in (np.min, np.max):
                shifted = T.copy()
                shifted[:3, 3] += (end(along) - end(drawn)) * seen[:, 0]
                yield shifted


def _same(model: Model, T_a: np.ndarray, T_b: np.ndarray) -> bool:
    T_a = model.nearest_equivalent(T_a, T_b)
    aligned = np.sum(T_a[:3, :3] * T_b[:3, :3]) > 1 + 2 * np.cos(_SAME_RAD)
    return bool(aligned) and model.solver.distance_m(T_a, T_b) < _SAME_M
