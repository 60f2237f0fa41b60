"""Draws a target as an SVG page of its true size."""

import numpy as np

from eigendex_ros.perception.calibration.targets import Charuco, Tag, Target, describe_target

_MARGIN_MM = 8
_FOOT_MM = 8
_RULER_MM = 100


def target_svg(target: Target) -> str:
    squares_mm = 1000 * _black_squares_m(target)
    # A tag is only found with a white cell all round it.
    margin_mm = max(_MARGIN_MM, squares_mm[0, 2] if isinstance(target, Tag) else 0)
    squares_mm[:, :2] += margin_mm
    right, bottom = (squares_mm[:, :2] + squares_mm[:, 2:]).max(axis=0) + margin_mm
    width, height = max(right, _RULER_MM + 2 * margin_mm), bottom + _FOOT_MM
    # One path, because viewers leave hairlines between separate shapes.
    path = "\n".join(f"M{x:g} {y:g}h{side:g}v{side:g}h-{side:g}z" for x, y, side in squares_mm)
    return f"""\
<svg xmlns="http://www.w3.org/2000/svg" width="{width:g}mm" height="{height:g}mm" \
viewBox="0 0 {width:g} {height:g}">
<style>@page {{ size: {"landscape" if width > height else "portrait"}; margin: 4mm }}</style>
<rect width="{width:g}" height="{height:g}" fill="white"/>
<path d="{path}"/>
<path d="M{margin_mm:g} {bottom:g}v2h{_RULER_MM}v-2" fill="none" stroke="black" stroke-width="0.2"/>
<text x="{margin_mm:g}" y="{bottom + 6:g}" font-family="sans-serif" font-size="2.6">\
{describe_target(target)}. The line above must measure {_RULER_MM} mm.</text>
</svg>
"""


def _black_squares_m(target: Target) -> np.ndarray:
    """(n, 3): left, top and side, from the pattern's top left corner."""
    if isinstance(target, Tag):
        cells = target.black_cells()
        return _squares(cells, target.size_m / len(cells))
    counts = target.squares if isinstance(target, Charuco) else np.add(target.inner_corners, 1)
    parts = [_squares(np.indices((counts[1], counts[0])).sum(axis=0) % 2 == 0, target.square_m)]
    for row, column, tag in target.markers() if isinstance(target, Charuco) else ():
        corner_m = (np.array([column, row]) + 0.5) * target.square_m - tag.size_m / 2
        parts.append(_black_squares_m(tag) + np.append(corner_m, 0))
    return np.concatenate(parts)


def _squares(black: np.ndarray, side_m: float) -> np.ndarray:
    rows, columns = np.nonzero(black)
    return np.column_stack([columns, rows, np.ones(len(rows))]) * side_m
