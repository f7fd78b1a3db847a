import numpy as np
import pytest

from lotus_od.compute import ResultCache, Workers, content_key, run_tasks


def test_a_key_follows_content_and_not_layout():
    X = np.arange(6.0).reshape(2, 3)
    assert content_key(X, {"a": 1, "b": 2}) == content_key(np.asfortranarray(X), {"b": 2, "a": 1})
    assert content_key(np.int64(3)) == content_key(3)
    others = [(X,), (X.reshape(3, 2),), (X.view(np.int64),), (X + 1e-12,), ("ab", "c"), ("a", "bc")]
    assert len({content_key(*parts) for parts in others}) == len(others)


def test_an_array_of_objects_has_no_key():
    with pytest.raises(TypeError):
        content_key(np.array(["a"], dtype=object))


def test_a_missing_or_damaged_entry_is_a_miss(tmp_path):
    cache, key = ResultCache(tmp_path), content_key("x")
    assert cache.get(key) is None
    cache.put(key, {"score": 0.1})
    assert ResultCache(tmp_path).get(key) == {"score": 0.1}
    next(tmp_path.rglob("*.json")).write_text('{"sco')
    assert cache.get(key) is None


def test_processes_that_write_one_key_never_read_half_a_value(tmp_path):
    def write_and_read(number):
        cache, seen = ResultCache(tmp_path), []
        for _ in range(100):
            cache.put("key", [number] * 5000)
            seen.append(cache.get("key") in ([0] * 5000, [1] * 5000))
        return all(seen)

    assert run_tasks(write_and_read, [0, 1], Workers(2), "Writing") == [True, True]
