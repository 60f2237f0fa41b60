"""Moves a pose onto the images, and judges the result by drawing it and comparing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from eigendex_ros.perception.markerless import depth, outline
from eigendex_ros.perception.markerless.colors import Colors
from eigendex_ros.perception.markerless.model import SURFACE_DENSITY, Look, Model
from eigendex_ros.perception.view import View

# The lines' step in pixels, depth's reach (0 near the answer), and the stride through the samples.
Iteration = tuple[float, float, int]
Iterations = tuple[Iteration, ...]
Stage = tuple[int, Iterations]  # One drawing of the model, with this many samples.
COARSE: Stage = (160, ((4, 0.024, 1), (3, 0.018, 1), (2, 0.012, 1), (2, 0.008, 1)))
FINE: Stage = (400, ((1.5, 0.005, 1), (1, 0, 1), (1, 0, 1)))
QUICK: Iterations = ((3, 0.015, 5), (2, 0.008, 3), (1, 0, 1))

_DAMPING = 2.0
_MIN_PIXELS = 150
_MIN_MATCHING = 0.5  # Of the pixels that nothing covers.
_MAX_SCREENED = 0.6  # How much may be excused by things in front that are not the robot.
_MAX_THROUGH = 0.12  # Of the matching pixels.
_MIN_AGREEING = 0.5  # Of the outline that shows.
_MAX_LOOSENESS = 0.65


@dataclass(frozen=True, eq=False)
class Evidence:
    """Counts over all cameras, for one pose."""

    T: np.ndarray
    looks: dict[str, Look]
    slips_px: dict[str, np.ndarray]  # For each camera: where colour shows the outline, against T.
    masks: list[tuple[np.ndarray, np.ndarray]]  # For each view: the silhouette, and what matches.
    looseness: float
    pixels: float
    covered: float
    screened: float
    matching: float
    through: float
    agreeing: float
    showing: float

    @property
    def exposed(self) -> float:
        return self.pixels - self.covered - min(self.screened, _MAX_SCREENED * self.pixels)

    @property
    def quality(self) -> float:
        """From 0 to 1."""
        depth = self.matching / max(self.exposed + 2 * self.through, self.matching, 1)
        return depth * self.agreeing / max(self.showing, 1)

    @property
    def good(self) -> bool:
        return (
            self.matching >= max(_MIN_PIXELS, _MIN_MATCHING * self.exposed)
            and self.through <= _MAX_THROUGH * self.matching
            and self.agreeing >= max(12, _MIN_AGREEING * self.showing)
            and self.looseness <= _MAX_LOOSENESS
        )

    @property
    def hidden(self) -> bool:
        """The robot covers most of the object, and the rest does not contradict the pose."""
        return self.covered > 0.6 * self.pixels > 6 * self.through


class Aligner:
    def __init__(self, model: Model, views: Sequence[View], colors: Mapping[str, Colors]) -> None:
        self._model, self.views, self._colors = model, views, colors

    def refine(self, T: np.ndarray, *stages: Stage) -> np.ndarray:
        for points, iterations in stages:
            looks = {view.camera: self._model.look(view, T, points) for view in self.views}
            T = self.iterate(T, looks, iterations)
        return T

    def iterate(self, T: np.ndarray, looks: Mapping[str, Look], steps: Iterations) -> np.ndarray:
        """Steps with samples that were drawn at a pose near T, perhaps in an earlier frame."""
        for step_px, reach_m, stride in steps:
            equations = self._model.spin.copy()
            for view in self.views:
                self._pull(view, T, looks[view.camera], (step_px, reach_m, stride), equations)
            T = self._model.solver.step(T, equations, _DAMPING)
        return T

    def judge(self, T: np.ndarray) -> Evidence:
        counts, equations, looks, masks = np.zeros(7), self._model.spin.copy(), {}, []
        slips_px = {}
        for view in self.views:
            look = looks[view.camera] = self._model.look(view, T, FINE[0])
            matches = np.zeros(look.depth_m.shape, bool)
            counts[:5] += depth.compare_depth(*self._images(view), look.depth_m, matches)
            said = np.array(self._pull(view, T, look, (1.0, 0.0, 1), equations))
            counts[5:] += said[:2]
            slips_px[view.camera] = said[2:]
            masks.append((look.depth_m < np.inf, matches))
        solver = self._model.solver
        T = solver.step(T, equations, _DAMPING)  # A last small step comes for free.
        return Evidence(T, looks, slips_px, masks, solver.looseness(equations), *counts.tolist())

    def learn(self, evidence: Evidence) -> None:
        for view, masks in zip(self.views, evidence.masks, strict=True):
            self._colors[view.camera].learn(view.rgb, *masks)

    def _pull(
        self, view: View, T: np.ndarray, look: Look, iteration: Iteration, equations: np.ndarray
    ) -> tuple[float, ...]:
        """Adds what one view says. Near the answer, it returns how many of its lines agree, how
        many show, and their slip along u and v."""
        step_px, reach_m, stride = iteration
        seen = view.T_camera_robot @ T, view.lens, *self._images(view)
        surface = look.surface[:: stride * SURFACE_DENSITY if reach_m else stride]
        depth.pull_surface(*seen, surface, reach_m, equations)
        lines = outline.find_edges(*seen, look.outline[::stride], step_px)
        if reach_m:
            outline.pull_from_afar(*seen[:2], lines, step_px, equations)
            return ()
        slip_px = outline.common_slip(lines)
        return outline.settle(*seen[:2], lines, slip_px, equations), len(lines), *slip_px

    def _images(self, view: View) -> tuple[np.ndarray, ...]:
        return view.rgb, view.depth_m, view.robot_depth_m, self._colors[view.camera].log_odds
