import numpy as np
import pytest

from eigendex_ros.samples import JointSample
from eigendex_ros.trials.evaluation.stencil import Stencil
from eigendex_ros.trials.log import messages


@pytest.mark.parametrize("names", [("a",), ("thumb", "índex"), ("ab", "cde", "fghi")])
def test_a_stencil_gives_the_encoders_own_bytes(names):
    def joints(stamp_ns, q_rad, qd_rad_s):
        return messages.encode_joints(JointSample(stamp_ns, names, q_rad, qd_rad_s))

    rng = np.random.default_rng(0)
    for encode, sizes in ((joints, [len(names)] * 2), (messages.encode_pose, [7])):
        stencil = Stencil(encode, *sizes)
        stamps_ns = (1, 1_800_000_000_123_456_789)
        columns = [rng.normal(size=(2, size)) for size in sizes]
        assert stencil(stamps_ns, *columns) == list(map(encode, stamps_ns, *columns))
