import copy
import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal

from eigendex_ros.tape import record

ELEMENTWISE = [
    *(np.add, np.subtract, np.multiply, np.divide, np.maximum, np.minimum, np.copysign),
    lambda a, b: np.sqrt(a) - np.abs(b),
    lambda a, b: np.where(a < b, -a, b),
    lambda a, b: np.where(a, b, 2.5),
    lambda a, b: a.astype(np.float32),
]


def fill(out, a, b):
    out[:] = [function(a, b) for function in ELEMENTWISE]


@pytest.fixture(scope="module")
def recorded():
    buffers = np.zeros((len(ELEMENTWISE), 4)), np.zeros(4), np.zeros(4)
    return record(fill, *buffers), *buffers


@given(values=arrays(float, (2, 4), elements=st.floats()))
def test_each_operation_equals_numpys_for_any_float(recorded, values):
    replay, out, a, b = recorded
    a[:], b[:] = values
    replay()
    with np.errstate(all="ignore"):
        fill(expected := np.zeros_like(out), *values)
    assert_array_equal(out, expected)


def test_it_follows_strides_and_float32_and_returns_a_number():
    rng = np.random.default_rng(0)
    matrix, whole = rng.normal(size=(3, 2)) * [[1], [0], [1]], np.zeros((4, 6))
    points, out = whole[::-1, ::2], np.zeros((2, 4), np.float32).T

    def work(points, out):
        out[:] = np.concatenate([points.dot(matrix)[:2], (points @ matrix)[2:]])
        return np.arctan2(np.add.reduce(points[0]), np.maximum.reduce(points[1]))

    replay = record(work, points, out)
    whole[:] = rng.normal(size=whole.shape)
    angle = replay()
    assert_allclose(out, points @ matrix, rtol=1e-6)
    assert angle == pytest.approx(work(points, out.copy()), abs=1e-15)


def test_an_array_is_read_whole_before_it_is_written():
    def rotate(values):
        values[:] = values.take([1, 2, 0])

    replay = record(rotate, values := np.array([1.0, 2, 3]))
    assert values.tolist() == [1, 2, 3]
    replay()
    replay()
    assert values.tolist() == [3, 1, 2]


@pytest.mark.parametrize("work", [np.sin, lambda x: 1 if x[0] else 2, lambda x: x.argmax()])
def test_what_a_tape_cannot_hold_is_refused(work):
    with pytest.raises(TypeError):
        record(work, np.zeros(2))


def test_a_copy_cannot_point_at_the_originals_memory():
    with pytest.raises(TypeError, match="cannot be copied"):
        copy.deepcopy(record(np.negative, np.zeros(1)))


def test_it_runs_where_no_cache_can_be_written():
    script = (
        "import numpy; from numba.core.caching import CacheImpl; CacheImpl._locator_classes = []\n"
        "from eigendex_ros.tape import record; print(record(numpy.negative, numpy.ones(1))())"
    )
    environment = {k: v for k, v in os.environ.items() if not k.startswith("NUMBA")}
    printed = subprocess.check_output([sys.executable, "-c", script], env=environment, timeout=100)
    assert float(printed) == -1
