"""Follows an object by its shape and colours, and searches for it when it is lost."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from eigendex_ros.perception.fitting import Fit
from eigendex_ros.perception.markerless.align import COARSE, FINE, QUICK, Aligner, Evidence
from eigendex_ros.perception.markerless.colors import Colors
from eigendex_ros.perception.markerless.model import Look, Model
from eigendex_ros.perception.markerless.search import search
from eigendex_ros.perception.raster import apply
from eigendex_ros.perception.view import View
from eigendex_ros.shapes import Body, Box

_MARGIN_M = 0.04
_FIRST_QUALITY = 0.8
_JOLTS_RAD = 0.35 * np.eye(3)
_SLIDES_M = 0.025 * np.array([[1, 0], [-1, 0], [0, 1], [0, -1]])  # Across the image.
_MAX_TURN_RAD = 0.7  # From a guess. Beyond it lie near symmetries, which only a search rules out.
_SETTLED_M = 0.0006
_SLIP_KEPT = 0.6  # Of colour's slip against depth, which lasts as long as a motion does.
_LEARN_EVERY = 2  # Frames.
_SEARCH_EVERY = 6  # Frames. A search takes as long as dozens of them.
# Of the recent quality: a fit that needs no second opinion, and one that has slid off the object.
_USUAL_SHARE, _LEAST_SHARE = 0.9, 0.66
_JUMP_M, _JUMP_SHARE = 0.02, 0.8  # A fit this far from every guess may be stuck halfway.


class ShapeTracker:
    needs_depth = True

    def __init__(self, body: Body, furniture: Sequence[Box]) -> None:
        self._model, self._furniture = Model(body), furniture
        self.solver = self._model.solver
        self._jolts = self._model.turns(np.concatenate([np.zeros((1, 3)), _JOLTS_RAD, -_JOLTS_RAD]))
        self.reset()

    def reset(self) -> None:
        self._colors: dict[str, Colors] = defaultdict(Colors)
        self._quality: float | None = None
        self._looks: dict[str, Look] = {}
        self._slips_px: dict[str, np.ndarray] = {}  # In the last frame, if it was accepted.
        self._undone_px: dict[str, np.ndarray] = {}  # What is taken out of this frame's.
        self._searches = self._accepted = 0
        self._failure = Fit("missing")

    def follow(self, views: Sequence[View], guesses: Sequence[np.ndarray]) -> Fit:
        corners = np.concatenate([apply(T, self._model.corners_m) for T in guesses])
        near = [part for view in views if (part := view.around(corners, _MARGIN_M))]
        if not near:
            return Fit("missing", reason="the object has left the image")
        slips_px, self._slips_px = self._slips_px, {}
        self._undone_px = {
            view.camera: np.rint(_SLIP_KEPT * slips_px.get(view.camera, np.zeros(2)))
            for view in near
        }
        near = [view.with_color_from(self._undone_px[view.camera]) for view in near]
        aligner = Aligner(self._model, near, self._colors)
        fit = self._keep_up(aligner, guesses[0]) or self._follow(aligner, guesses)
        for view in near if len(near) > 1 else ():  # A blocked camera must not outvote the others.
            if fit.verdict != "seen":
                alone = self._follow(Aligner(self._model, [view], self._colors), guesses)
                fit = fit if alone.verdict == "missing" else alone
        return fit

    def _keep_up(self, aligner: Aligner, guess: np.ndarray) -> Fit | None:
        """Most frames differ so little from the last that its drawing of the model still serves."""
        looks, self._looks = self._looks, {}
        if self._quality is None or any(view.camera not in looks for view in aligner.views):
            return None
        T = aligner.iterate(guess, looks, QUICK)
        evidence = aligner.judge(T)
        settled = self.solver.distance_m(T, evidence.T) < _SETTLED_M
        if settled and self._reaches(evidence, _USUAL_SHARE * self._quality):
            return self._accept(aligner, evidence)
        return None

    def _accept(self, aligner: Aligner, evidence: Evidence) -> Fit:
        if self._accepted % _LEARN_EVERY == 0:
            aligner.learn(evidence)
        self._slips_px = {
            name: px + self._undone_px[name] for name, px in evidence.slips_px.items()
        }
        usual = self._quality or evidence.quality
        self._quality = usual + 0.1 * (evidence.quality - usual)
        self._looks, self._searches, self._accepted = evidence.looks, 0, self._accepted + 1
        return Fit("seen", evidence.T)

    def _follow(self, aligner: Aligner, guesses: Sequence[np.ndarray]) -> Fit:
        if self._quality is None:  # A start that the user gave: all there is to learn colours from.
            self._colors.clear()
            aligner.learn(aligner.judge(guesses[0]))
            guesses = [aligner.refine(guesses[0], COARSE, FINE)]
            aligner.learn(aligner.judge(guesses[0]))
        enough = _USUAL_SHARE * (self._quality or 1)
        tried: list[Evidence] = []
        for guess in guesses:
            tried.append(aligner.judge(aligner.refine(guess, COARSE, FINE)))
            if self._reaches(tried[-1], enough):
                break
        best = max(tried, key=_merit)
        if not self._reaches(best, enough):  # It may not have arrived, or be stuck on the way.
            slid = np.tile(best.T, (len(_SLIDES_M), 1, 1))
            slid[:, :3, 3] += _SLIDES_M @ aligner.views[0].T_camera_robot[:2, :3]
            rough = [
                aligner.judge(aligner.refine(T, COARSE)) for T in (*best.T @ self._jolts, *slid)
            ]
            T = max(rough, key=_merit).T
            best = max(best, aligner.judge(aligner.refine(T, COARSE, FINE)), key=_merit)
        cosines = [(np.sum(best.T[:3, :3] * guess[:3, :3]) - 1) / 2 for guess in guesses]
        nearby = max(cosines) > np.cos(_MAX_TURN_RAD)
        jumped = all(self.solver.distance_m(best.T, guess) > _JUMP_M for guess in guesses)
        least = (_JUMP_SHARE if jumped else _LEAST_SHARE) * (self._quality or 0)
        if nearby and self._reaches(best, least):
            return self._accept(aligner, best)
        if best.hidden:
            return Fit("hidden", reason="the robot hides the object")
        return Fit("missing", reason="the images do not match the object where it was")

    def find(self, views: Sequence[View], last: np.ndarray | None) -> Fit:
        turn, wait = divmod(self._searches, _SEARCH_EVERY)
        self._searches += 1
        if wait:
            return self._failure
        view = views[turn % len(views)]
        fit, colors = search(self._model, view, self._furniture, last)
        if fit.T_robot_object is None:
            self._failure = fit
            return fit
        self._colors[view.camera], self._quality, self._searches = colors, _FIRST_QUALITY, 0
        self._looks, self._slips_px = {}, {}
        T = self._model.nearest_equivalent(fit.T_robot_object, np.eye(4) if last is None else last)
        return Fit("seen", T)

    @staticmethod
    def _reaches(evidence: Evidence, quality: float) -> bool:
        return evidence.good and evidence.quality >= quality


def _merit(evidence: Evidence) -> tuple[bool, float]:
    return evidence.good, evidence.quality
