import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import false_discovery_control

from mirrorpoll.stats.multiplicity import benjamini_hochberg
from mirrorpoll.survey import InputError


def test_agrees_with_scipy_and_leaves_empty_cells_out():
    rng = np.random.default_rng(0)
    p = np.round(rng.random((20, 30)) ** 3, 3)
    empty = rng.random(p.shape) < 0.2
    adjusted = benjamini_hochberg(np.where(empty, np.nan, p))
    assert_allclose(adjusted[~empty], false_discovery_control(p[~empty]))
    assert np.isnan(adjusted[empty]).all()


def test_a_family_of_one_or_none():
    assert benjamini_hochberg(0.03) == 0.03
    assert np.isnan(benjamini_hochberg([np.nan, np.nan])).all()
    assert benjamini_hochberg([]).size == 0


def test_refuses_what_is_not_a_p_value():
    with pytest.raises(InputError, match="from 0 to 1"):
        benjamini_hochberg([0.2, 1.5])
