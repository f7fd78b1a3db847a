import numpy as np
import pytest
from scipy.spatial.distance import pdist

from lotus_od.errors import LotusError
from lotus_od.similarity import FEATURE_MAPS, featurize, sketch, transport_costs

TABLE = np.random.default_rng(0).standard_t(4, (300, 5))
AWKWARD = {
    "constant column": np.c_[TABLE, np.full(300, 0.1)],
    "collinear": np.c_[TABLE, TABLE[:, 0] - 3 * TABLE[:, 1]],
    "bytes": np.random.default_rng(1).integers(0, 256, (300, 4), dtype=np.uint8),
    "booleans": TABLE > 0,
    "wide": np.random.default_rng(2).normal(size=(40, 3000)),
    "one row": TABLE[:1],
    "two rows": TABLE[:2],
    "one column": TABLE[:, :1],
    "equal rows": np.tile(TABLE[0], (50, 1)),
    "huge": TABLE / np.abs(TABLE).max() * 1.7e308,
    "tiny": TABLE * 1e-300,
    "offset": 1e15 + TABLE.round(),
}


@pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")
@pytest.mark.parametrize("feature_map", FEATURE_MAPS)
@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_tables_get_finite_costs(name, feature_map):
    before = AWKWARD[name].copy()
    cloud = featurize(AWKWARD[name], feature_map)
    costs = transport_costs(sketch(cloud), [sketch(TABLE)], debiased=True)
    assert len(cloud) == len(before)
    assert np.isfinite(costs).all()
    np.testing.assert_array_equal(AWKWARD[name], before)


@pytest.mark.parametrize("name", ["constant column", "collinear", "huge", "tiny"])
def test_ica_gives_mahalanobis_distances_of_the_informative_columns(name):
    expected = pdist(TABLE, "mahalanobis", VI=np.linalg.inv(np.cov(TABLE.T, bias=True)))
    np.testing.assert_allclose(pdist(featurize(AWKWARD[name])), expected, rtol=1e-8)


@pytest.mark.parametrize("feature_map", FEATURE_MAPS)
def test_small_differences_survive_a_huge_offset(feature_map):
    moved, plain = (featurize(X, feature_map) for X in (AWKWARD["offset"], TABLE.round()))
    assert sketch(moved).self_cost == pytest.approx(sketch(plain).self_cost)


@pytest.mark.parametrize("feature_map", ["ica", "pca", "robust"])
@pytest.mark.parametrize("sampling", ["random", "stratified"])
@pytest.mark.parametrize("columns", [4, 130])
def test_units_do_not_matter(feature_map, sampling, columns):
    rng = np.random.default_rng(3)
    X = rng.poisson(1.0, (600, columns))
    converted = (X + 32) * 10.0 ** rng.uniform(-9, 9, columns)
    first, second = (
        sketch(featurize(table, feature_map, max_rows=400, sampling=sampling))
        for table in (X, converted)
    )
    np.testing.assert_array_equal(first.counts, second.counts)
    assert first.self_cost == pytest.approx(second.self_cost, rel=1e-6)


def test_wide_tables_are_capped_and_white():
    cloud = featurize(np.random.default_rng(4).normal(size=(300, 500)))
    np.testing.assert_allclose(np.cov(cloud.T, bias=True), np.eye(100), atol=1e-8)


def test_sampling_follows_the_seed():
    first, again, other = (featurize(TABLE, max_rows=50, seed=seed) for seed in (1, 1, 2))
    assert len(first) == 50
    np.testing.assert_array_equal(first, again)
    assert not np.allclose(first, other)


def test_stratified_sampling_takes_a_row_from_each_stratum():
    radii = np.arange(500) + 0.5
    X = np.r_[radii, -radii][:, None]
    sample = featurize(X, "none", max_rows=50, sampling="stratified")
    np.testing.assert_array_equal(np.sort(np.abs(sample[:, 0])) // 10, np.arange(50))


@pytest.mark.parametrize(
    ("X", "options", "message"),
    [
        (TABLE, {"feature_map": "icaa"}, "Did you mean 'ica'"),
        (TABLE, {"sampling": "strata"}, "Unknown sampling"),
        (TABLE, {"max_rows": 0}, "max_rows"),
        ([[1.0], [np.nan]], {}, "missing or infinite"),
        ([["a"], ["b"]], {}, "not numbers"),
        (np.empty((0, 3)), {}, "rows and columns"),
        (np.ones(3), {}, "rows and columns"),
    ],
)
def test_bad_input_names_its_cause(X, options, message):
    with pytest.raises(LotusError, match=message):
        featurize(X, **options)
