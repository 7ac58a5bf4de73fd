import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import binomtest

from mirrorpoll.stats import complex_samples
from mirrorpoll.stats.complex_samples import Clusters


@pytest.fixture(scope="module")
def sample():
    """Six strata of two to five clusters. The domain misses some clusters and one stratum."""
    rng = np.random.default_rng(0)
    stratum_of = np.repeat(np.arange(6), [2, 3, 5, 2, 4, 3])
    psu = rng.permutation(np.repeat(np.arange(19), 14))
    return {
        "psu": psu,
        "stratum": stratum_of[psu],
        "weight": rng.lognormal(0, 0.6, len(psu)),
        "answer": (rng.integers(0, 3, len(psu)) + psu % 2) % 4,
        "inside": ((rng.random(len(psu)) < 0.7) & (psu > 2) & (psu != 7)).astype(int),
    }


def domain_totals(sample):
    inside = sample["inside"] == 1
    in_stratum = np.array([2, 3, 5, 2, 4, 3])
    clusters = Clusters.of_domain(sample["stratum"][inside], sample["psu"][inside], in_stratum)
    totals = np.zeros((len(clusters), 4))
    np.add.at(totals, (clusters.of_row, sample["answer"][inside]), sample["weight"][inside])
    return totals, clusters


def test_taylor_variance_of_a_domain_agrees_with_svy(sample):
    import polars
    import svy

    oracle = svy.Sample(
        polars.DataFrame(sample), svy.Design(stratum="stratum", psu="psu", wgt="weight")
    )
    found = oracle.estimation.prop("answer", by="inside").to_polars()
    expected = found.filter(found["inside"] == 1).sort("answer")["se"].to_numpy()
    totals, clusters = domain_totals(sample)
    residuals = complex_samples.share_residuals(totals)
    assert_allclose(
        np.sqrt(complex_samples.taylor_variance(residuals, clusters)), expected, rtol=1e-8
    )
    assert_allclose(
        np.diag(complex_samples.taylor_covariance(residuals, clusters)), expected**2, rtol=1e-8
    )


def test_the_bootstrap_has_the_taylor_variance_even_with_two_clusters_a_stratum(sample):
    totals, clusters = domain_totals(sample)
    residuals = complex_samples.share_residuals(totals)
    multipliers = complex_samples.bootstrap_multipliers(clusters, 40_000, np.random.default_rng(1))
    assert_allclose(multipliers.mean(axis=0), 1, atol=0.03)
    expected = complex_samples.taylor_variance(residuals, clusters)
    assert_allclose((multipliers @ residuals).var(axis=0), expected, rtol=0.04)


def test_pooling_keeps_clusters_whole():
    clusters = Clusters.of_domain(np.zeros(300, int), np.arange(300) // 3, np.array([100]))
    pooled = clusters.pooled(10, np.random.default_rng(0))
    assert np.ptp(pooled.of_row.reshape(100, 3), axis=1).max() == 0
    assert np.bincount(pooled.of_row).tolist() == [30] * 10


@pytest.mark.parametrize(
    ("sizes", "merged"),
    [([2, 1, 3, 1], [0, 1, 2, 1]), ([4, 1, 2], [0, 2, 2]), ([2, 2], [0, 1]), ([1], [0])],
)
def test_strata_with_one_cluster_are_merged(sizes, merged):
    assert complex_samples.merge_lonely_strata(np.array(sizes)).tolist() == merged


def test_a_simple_random_sample_has_its_own_size():
    shares = np.array([0.2, 0.0, 0.3, 0.5])
    assert complex_samples.rao_scott_size(shares, shares * (1 - shares) / 80) == pytest.approx(80)
    assert complex_samples.kish_size(np.array(240.0), np.array(720.0)) == pytest.approx(80)


def test_personas_who_are_certain_count_as_one_answer_each_less_one():
    totals = np.eye(3)[np.repeat([0, 1, 2], [10, 25, 5])]
    covariance = complex_samples.outer_sum(complex_samples.share_residuals(totals))
    assert complex_samples.persona_size(
        totals.mean(axis=0), covariance, np.array(40)
    ) == pytest.approx(39)


def test_wilson_intervals_agree_with_scipy():
    counts = np.array([0, 3, 37])
    low, high = complex_samples.wilson_interval(counts / 40, np.array(40.0))
    expected = [binomtest(int(k), 40).proportion_ci(method="wilson") for k in counts]
    assert_allclose(np.column_stack([low, high]), expected, atol=1e-12)
