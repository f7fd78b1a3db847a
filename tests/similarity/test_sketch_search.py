import numpy as np
import pytest

from lotus_od.errors import LotusError
from lotus_od.similarity import Sketch, featurize, shell_costs, sketch, transport_costs
from lotus_od.storage.archive import read_archive, write_archive
from lotus_od.storage.codec import decode, encode


def student(columns, seed, rows=600):
    return sketch(featurize(np.random.default_rng(seed).standard_t(12, (rows, columns))))


@pytest.fixture(scope="module")
def known():
    return [student(columns, seed=0) for columns in (2, 4, 8, 12, 16, 24, 40)]


@pytest.mark.parametrize("rows", [5, 9, 10, 37, 240, 2000])
def test_cells_hold_at_least_five_rows_in_a_fixed_shape(rows):
    one = student(columns=rows % 7 + 1, seed=1, rows=rows)
    assert one.counts.shape == (48,)
    assert one.counts.sum() == rows
    assert one.counts[one.counts > 0].min() >= 5


def test_800_sketches_come_back_unchanged_from_under_3_mb(known, tmp_path):
    path = tmp_path / "sketches"
    write_archive(path, "test", 1, encode(known))
    loaded = read_archive(path, "test", {1: lambda content: decode(tuple[Sketch, ...], content)})
    np.testing.assert_array_equal(
        transport_costs(known[1], loaded, debiased=True),
        transport_costs(known[1], known, debiased=True),
    )
    assert path.stat().st_size / len(known) * 800 < 3e6


@pytest.mark.parametrize("costs", [transport_costs, shell_costs])
def test_debiased_costs_find_the_table_of_the_same_kind(known, costs):
    assert costs(student(12, seed=5), known, debiased=True).argmin() == 3
    assert costs(known[2], known, debiased=True)[2] == pytest.approx(0, abs=1e-9)
    selves = np.array([costs(one, [one])[0] for one in known])
    np.testing.assert_allclose(
        costs(known[2], known, debiased=True),
        costs(known[2], known) - (selves[2] + selves) / 2,
        atol=1e-8,
    )


def test_a_cost_does_not_depend_on_the_batch(known):
    alone = [transport_costs(known[0], [one])[0] for one in known]
    np.testing.assert_allclose(transport_costs(known[0], known), alone, rtol=1e-12)


def test_a_shortlist_solves_the_nearest_by_shell_cost(known):
    short = transport_costs(known[3], known, debiased=True, shortlist=3)
    nearest = shell_costs(known[3], known, debiased=True).argsort()[:3]
    assert set(np.flatnonzero(np.isfinite(short))) == set(nearest)
    full = transport_costs(known[3], known, debiased=True, shortlist=99)
    np.testing.assert_allclose(short[nearest], full[nearest], atol=1e-9)


def test_no_known_tables_give_no_costs(known):
    assert transport_costs(known[0], [], debiased=True).shape == (0,)


def test_bad_input_names_its_cause(known):
    with pytest.raises(LotusError, match="same rank"):
        transport_costs(sketch(np.eye(20), rank=2), known)
    with pytest.raises(LotusError, match="shortlist"):
        transport_costs(known[0], known, shortlist=0)
