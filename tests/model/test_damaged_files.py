"""Any one part of a stored file is cut or lost: it is refused, or it was of no consequence."""

import json
import re
from itertools import islice
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest

from lotus_od import KnowledgeBase, Lotus, LotusError

STORED = Path(__file__).parents[1] / "stored"


def damaged(node):
    """Change `node` in place in each of several ways, and mend it after each."""
    if isinstance(node, dict) and "$array" in node:
        shape = node["$array"][1]
        for axis in np.flatnonzero(np.array(shape) > 1):
            shape[axis] -= 1
            yield f"axis {axis} cut"
            shape[axis] += 1
    elif isinstance(node, dict):
        for key in list(node):
            whole = dict(node)
            del node[key]
            yield f"{key} lost"
            node.clear()
            node.update(whole)
            yield from (f"{key}: {how}" for how in damaged(node[key]))
    elif isinstance(node, list) and node:
        yield from damaged(node[0])


def versions(source, path):
    with ZipFile(source) as archive:
        header, numbers = json.loads(archive.read("header.json")), archive.read("arrays.bin")
    for how in damaged(header["content"]):
        with ZipFile(path, "w") as archive:
            archive.writestr("header.json", json.dumps(header))
            archive.writestr("arrays.bin", numbers)
        yield how


@pytest.mark.parametrize("name", ["model-1", "model-2"])
def test_a_damaged_model_never_scores_wrongly(name, tmp_path):
    rows = pd.DataFrame(json.loads((STORED / "model-2.json").read_text())["rows"])
    source = STORED / name
    expected, refused, wrong = Lotus.load(source).decision_function(rows), 0, []
    for how in versions(source, tmp_path / "model"):
        if name == "model-1" and re.match("scorer: (ensemble|alarms|correction)", how):
            continue  # These are fitted again, and never read.
        try:
            model = Lotus.load(tmp_path / "model")
        except LotusError:
            refused += 1
            continue
        try:
            if not np.allclose(model.decision_function(rows), expected, atol=0.1):
                wrong.append(how)
        except Exception as error:
            wrong.append(f"{how}: {error!r}")
    assert refused > 30
    assert not wrong


@pytest.mark.parametrize("version", [1, 2])
def test_a_damaged_knowledge_base_is_refused_or_harmless(version, tmp_path, planted):
    source, accepted = STORED / f"knowledge-{version}", []
    expected = KnowledgeBase.load(source).fingerprint
    for how in versions(source, tmp_path / "base"):
        try:
            found = KnowledgeBase.load(tmp_path / "base").fingerprint
        except LotusError:
            continue
        # A base need not have each feature map. Where one is needed, its lack is named.
        if found != expected and not re.search(r"sketches: \w+ lost", how):
            accepted.append(how)
    assert not accepted


def test_any_change_to_a_file_of_the_present_format_is_refused(tmp_path, planted):
    Lotus().fit(planted[:50]).save(tmp_path / "fresh")
    for _ in islice(versions(tmp_path / "fresh", tmp_path / "model"), 0, 60, 3):
        with pytest.raises(LotusError, match="damaged"):
            Lotus.load(tmp_path / "model")
