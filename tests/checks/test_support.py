import numpy as np
import pandas as pd
import polars as pl
import pytest

from lotus_od.checks.support.groups import Groups
from lotus_od.checks.support.least_squares import sparse_fit
from lotus_od.tables.columns.hashing import GAP, factorise, word_keys
from lotus_od.tables.columns.scale import Scale
from lotus_od.tables.columns.typed import Levels

SEEDS = pytest.mark.parametrize("seed", range(4))


def test_word_keys_are_fnv_1a_and_so_outlive_any_library():
    keys = word_keys(pl.Series(["a", "", "foobar"]))
    assert keys.tolist() == [0xAF63DC4C8601EC8C, GAP, 0x85944171F73967E8]


@SEEDS
def test_keys_are_numbered_as_pandas_numbers_them(seed):
    keys = np.random.default_rng(seed).integers(0, 10 ** (seed + 1), 3000).astype(float).view("u8")
    codes, first = factorise(keys)
    expected, distinct = pd.factorize(keys)
    np.testing.assert_array_equal(codes, expected)
    np.testing.assert_array_equal(keys[first], distinct)


@SEEDS
def test_group_centres_are_medians(seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"key": rng.zipf(1.5, 2000).astype("u8"), "value": rng.normal(size=2000)})
    table.loc[:50, "value"] = np.nan
    levels = Levels.of(table["key"].to_numpy())
    groups, values = Groups.fit(levels, table["value"].to_numpy()), table.groupby("key")["value"]
    expected = values.transform("median").where(values.transform("count") >= 3)
    np.testing.assert_allclose(groups.centres[groups.of_rows(levels)], expected, atol=1e-8)


@SEEDS
def test_a_sparse_fit_finds_its_terms_despite_errors_in_a_tenth_of_the_rows(seed):
    rng = np.random.default_rng(seed)
    design = rng.normal(size=(10, 1000))
    target = 1 + design[2] - 0.5 * design[7] + rng.normal(0, 0.01, 1000)
    target[:50] += rng.normal(0, 30, 50)
    design[2, 50:100] *= 100
    fit = sparse_fit(design, target, most=5, least_gain=0.02)
    assert dict(zip(fit.terms, fit.weights.round(2), strict=True)) == {2: 1, 7: -0.5}


@SEEDS
def test_a_lognormal_column_is_scaled_to_its_logarithm(seed):
    normal = np.random.default_rng(seed).normal(size=5000)
    values = np.exp(3 + 1.5 * normal)
    scale = Scale.fit(values)
    np.testing.assert_allclose(scale.apply(values), normal, atol=0.25)
    np.testing.assert_allclose(scale.invert(scale.apply(values)), values)
