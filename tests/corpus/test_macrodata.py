import csv
import io

import numpy as np
import pytest

from lotus_od import LotusError
from lotus_od.corpus import macrodata
from lotus_od.corpus.folder import load_corpus


def test_a_download_merges_the_parts_samples_them_and_resumes(tmp_path, monkeypatch):
    X, y = np.arange(6000.0).reshape(-1, 2), np.arange(3000) >= 2700
    np.savez(
        published := io.BytesIO(),
        train=X[:900],
        test=X[900:],
        train_labels=y[:900],
        test_labels=y[900:],
    )
    site = {"/benchmarks/oddbench/ALLPatientData.npz": published.getvalue()}
    site["/benchmarks/ovrbench/batch-1003_part-0_i7543.npz"] = b"not found"
    index = {
        name: macrodata.macrodata_index()[name]
        for name in ("odd_ALLPatientData", "ovr_1003_0_i7543")
    }
    monkeypatch.setattr(macrodata, "macrodata_index", lambda: index)
    monkeypatch.setattr(macrodata, "fetch", site.pop)
    with pytest.raises(LotusError, match="not a table of MacrOData"):
        macrodata.download_macrodata(tmp_path, "")
    site["/benchmarks/ovrbench/batch-1003_part-0_i7543.npz"] = published.getvalue()
    macrodata.download_macrodata(tmp_path, "")
    first, second = load_corpus(tmp_path)
    assert (first.X.shape, first.y.sum(), second.source_group) == (
        (2000, 2),
        200,
        "m_MalariaCellDetection",
    )
    assert (first.y == (first.X[:, 0] >= 5400)).all()


def test_the_index_gives_the_published_paths_and_groups(shared_data):
    with (shared_data / "macrodata.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert macrodata.macrodata_index() == {row["name"]: row["source_group"] for row in rows}
    assert all(macrodata.published_path(row["name"]) == row["path"] for row in rows)
