"""The docs' examples run, and their links lead somewhere."""

import re
import shlex
import shutil
import subprocess
import sys
import webbrowser
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from lotus_od import learning
from lotus_od.live.server import Server

PROJECT = Path(__file__).parents[1]
PAGES = [PROJECT / "README.md", *sorted((PROJECT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


def commands(page, start):
    lines = (line.removeprefix(".venv/bin/") for b in blocks(page, "sh") for line in b.splitlines())
    return [shlex.split(line, comments=True) for line in lines if line.startswith(start)]


def write_named_files(folder, example):
    """The files that the docs speak of."""
    shutil.copy(example, folder / "orders.csv")
    orders = pd.read_csv(example, dtype=str)
    for name, rows in (("june", orders[::2]), ("july", orders[1::2])):
        rows.to_csv(folder / f"{name}.csv", index=False)
    (folder / "incidents").mkdir()
    for seed, name in enumerate(["january", "february", "march"]):
        rng = np.random.default_rng(seed)
        table = pd.DataFrame(rng.gamma([1, 3, 9], size=(300, 3)), columns=["load", "heat", "flow"])
        table.loc[:9, "flow"] += 15
        if name != "march":
            table["incident"] = table.index < 10
        table.to_csv(folder / f"{name}.csv", index=False)
    shutil.copy(folder / "january.csv", folder / "incidents")


@pytest.mark.parametrize(
    "page", [p for p in PAGES if blocks(p, "python") or commands(p, "lotus ")], ids=lambda p: p.name
)
def test_python_and_command_line_examples(page, lotus, example, tmp_path, monkeypatch):
    write_named_files(tmp_path, example)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(learning, "user_cache", lambda: tmp_path / "user cache")
    monkeypatch.setattr(Server, "run", lambda *_: None)  # `lotus review` would wait for Ctrl-C.
    monkeypatch.setattr(webbrowser, "open", lambda _: None)
    for command in commands(page, "lotus "):
        lotus(*command[1:])
    exec("\n".join(blocks(page, "python")), {})


def test_kedro_examples(example, tmp_path):
    write_named_files(tmp_path, example)
    pages = PROJECT / "README.md", PROJECT / "docs/own-knowledge.md"
    for _, _, *arguments in (command for page in pages for command in commands(page, "kedro run")):
        if "study" not in arguments:  # tests/study runs it
            subprocess.run([sys.executable, "-m", "lotus_od", *arguments], cwd=tmp_path, check=True)
    assert len(list(tmp_path.glob("data/07_model_output/scores.csv/*/*"))) == 2


@each_page
def test_links(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
