import numpy as np
import pytest

from lotus_od.corpus.folder import load_corpus
from lotus_od.errors import LotusError

X = np.array([[0, 255], [3, 1], [4, 2]], dtype=np.uint8)
Y = np.array([1, 0, 0])


def test_small_integers_become_floats_and_labels_a_vector(tmp_path):
    np.savez(tmp_path / "a.npz", X=X, y=Y[:, None].astype(bool))
    (table,) = load_corpus(tmp_path)
    assert (table.X[0] - table.X[1]).tolist() == [-3.0, 254.0]
    assert table.y.tolist() == [1, 0, 0]


def test_groups_come_from_the_nearest_index(tmp_path):
    folder = tmp_path / "tables"
    folder.mkdir()
    for name in ("30_satellite", "6_cardio", "alone", "own"):
        np.savez(folder / f"{name}.npz", X=X, y=Y)
    (folder / "groups.csv").write_text("name, source_group\r\nown, mine\r\n", encoding="utf-8-sig")
    (tmp_path / "index.csv").write_text("name,n,source_group\nown,3,outer\n6_cardio,3,outer\n")
    (tmp_path / "unrelated.csv").write_bytes(b"name,caf\xe9\nalone,1\n")
    groups = {table.name: table.source_group for table in load_corpus(folder)}
    assert groups == {
        "30_satellite": "landsat",
        "6_cardio": "outer",
        "alone": "alone",
        "own": "mine",
    }


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"X": X}, "arrays X and y"),
        ({"X": X.astype(object), "y": Y}, "arrays X and y"),
        ({"X": X * np.nan, "y": Y}, "missing"),
        ({"X": X[:, :0], "y": Y}, "no columns"),
        ({"X": X, "y": Y * 0}, "one class"),
        ({"X": X, "y": Y / 2}, "0 or 1"),
    ],
)
def test_a_bad_table_is_named(tmp_path, arrays, message):
    np.savez(tmp_path / "faulty.npz", **arrays)
    with pytest.raises(LotusError, match=f"faulty.*{message}"):
        load_corpus(tmp_path)


def test_a_bad_folder_is_explained(tmp_path):
    with pytest.raises(LotusError, match="no folder"):
        load_corpus(tmp_path / "absent")
    with pytest.raises(LotusError, match="no labelled tables"):
        load_corpus(tmp_path)
    np.savez(tmp_path / "a.npz", X=X, y=Y)
    (tmp_path / "groups.csv").write_text("table,group\n")
    with pytest.raises(LotusError, match="name,source_group"):
        load_corpus(tmp_path)
