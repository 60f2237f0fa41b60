from math import inf

import numpy as np
import pytest
import study_simulations as simulations
from scipy import stats

from eigendex_ros.trials.study import statistics
from eigendex_ros.trials.study.sequential import sequential_contrast
from eigendex_ros.trials.study.statistics import UNBOUNDED, mean_interval, t_contrast

POPULATIONS = simulations.populations()
A, B = np.random.default_rng(0).normal([[0], [1]], [[1], [2]], (2, 12))


@pytest.mark.parametrize("paired", [False, True])
def test_t_tests_agree_with_scipy(paired):
    expected = stats.ttest_rel(B, A) if paired else stats.ttest_ind(B, A, equal_var=False)
    found = t_contrast([A], [B], paired, UNBOUNDED, 0.05)
    assert found.p_value == pytest.approx(expected.pvalue)
    assert found.interval == pytest.approx(tuple(expected.confidence_interval()))


@pytest.mark.parametrize("paired", [False, True])
def test_permutation_tests_agree_with_the_exact_ones(paired):
    a, b = A[:7], B[:7]
    kind = "samples" if paired else "independent"
    exact = stats.permutation_test((b, a), lambda x, y: x.mean() - y.mean(), permutation_type=kind)
    assert statistics.permutation_p([a], [b], paired) == pytest.approx(exact.pvalue, abs=0.01)


@pytest.mark.parametrize("successes", [0, 5, 8, 10])
def test_the_interval_of_a_success_rate_is_wilsons(successes):
    expected = stats.binomtest(successes, 10).proportion_ci(method="wilson")
    assert mean_interval([1.0 * (np.arange(10) < successes)], (0, 1)) == pytest.approx(expected)


def test_scores_with_no_spread_give_no_certainty():
    zeros, ones = [np.zeros(3)], [np.ones(3)]
    found = t_contrast(zeros, ones, True, (0, 1), 0.05)
    assert found.p_value == pytest.approx(0.25, abs=0.01) and found.interval[0] < 0.5
    assert t_contrast(zeros, zeros, False, (0, inf), 0.05).p_value == 1
    assert mean_interval(zeros, (0, inf))[1] > 0.5
    assert t_contrast([A[:1]], [B[:1]], True, UNBOUNDED, 0.05).p_value is None


def test_holm():
    assert statistics.holm([0.04, 0.01, 0.03]) == pytest.approx([0.06, 0.03, 0.06])


def test_trials_needed_match_cohens_tables():
    assert statistics.trials_needed(0.5, 2**0.5, 1, False, 0.05) == 64
    assert statistics.trials_needed(0.5, 1, 1, True, 0.05) == 34
    assert statistics.trials_needed(0, 1, 1, True, 0.05) is None


@pytest.mark.parametrize("name", ["progress, 4 tasks x 10", "goals, 40", "normal, 10"])
def test_intervals_cover(name):
    mean, welch, paired = simulations.coverage(*POPULATIONS[name], runs=1000)
    assert 0.935 < mean < 0.99
    assert welch == pytest.approx(0.95, abs=0.02) and paired == pytest.approx(0.95, abs=0.02)


@pytest.mark.parametrize("name", ["progress, 4 tasks x 10", "success, 20", "goals, 40"])
def test_a_look_after_every_pair_keeps_false_positives_under_five_percent(name):
    base, other, bounds, _ = POPULATIONS[name]
    assert np.mean(simulations.stopping_pairs(other, other, bounds, 200, 1000) < inf) <= 0.05
    assert np.mean(simulations.stopping_pairs(base, other, bounds, 400, 100) < inf) > 0.7


@pytest.mark.parametrize("bounds", [(0, 1), (0, inf)])
def test_the_sequential_interval_excludes_zero_exactly_when_the_test_decides(bounds):
    a, b = np.random.default_rng(0).beta([[1], [3]], [[3], [1]], (2, 40))
    decisions = []
    for n in range(1, 41, 3):
        found = sequential_contrast([a[:n]], [b[:n]], bounds, 0.05)
        decisions.append(found.p_value <= 0.05)
        assert decisions[-1] == bool(found.interval and found.interval[0] >= 0)
    assert decisions[-1] and not decisions[0]
