import os
import pickle
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pandas as pd
import psutil
import pytest

from lotus_od.compute import Workers
from lotus_od.corpus.labelled import LabelledTable
from lotus_od.errors import LotusError
from lotus_od.gamaod import SearchSettings, collect_meta_data

SETTINGS = SearchSettings("evolution", max_evaluations=20, max_rows=120)


def planted(seed):
    X = np.random.default_rng(seed).normal(size=(150, 3))
    X[:8] *= 3
    return LabelledTable(f"table {seed}", f"group {seed // 2}", X, (np.arange(150) < 8) * 1)


TABLES = [planted(seed) for seed in range(4)]


def entries(folder):
    return {path: path.stat().st_mtime_ns for path in folder.glob("*/[!.]*.json")}


def wait_until(condition):
    deadline = time.monotonic() + 300
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.005)
    return found


def assert_same_results(frame, expected):
    pd.testing.assert_frame_equal(frame.drop(columns="seconds"), expected.drop(columns="seconds"))


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    return collect_meta_data(TABLES, SETTINGS, Workers(1), tmp_path_factory.mktemp("local"))


def test_there_is_a_row_for_each_evaluation(local):
    columns = "table source_group pipeline roc_auc average_precision seconds error rows"
    assert list(local.columns) == columns.split()
    assert local.groupby(["source_group", "table"]).size().tolist() == [20] * 4
    assert (local["rows"] == 120).all()
    assert (local["roc_auc"].isna() == local["error"].notna()).all()
    assert (local.groupby("table")["roc_auc"].max() > 0.8).all()


def test_two_tables_of_one_name_are_refused(tmp_path):
    with pytest.raises(LotusError, match="table 0"):
        collect_meta_data(TABLES[:1] * 2, SETTINGS, Workers(1), tmp_path)


def test_a_killed_run_resumes_without_redoing_its_work(local, tmp_path):
    call = pickle.dumps((collect_meta_data, (TABLES, SETTINGS, Workers(2), tmp_path)))
    script = "import pickle, sys; function, args = pickle.load(sys.stdin.buffer); function(*args)"
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE) as run:
        try:
            run.stdin.write(call)
            run.stdin.close()
            wait_until(lambda: len(entries(tmp_path)) >= 5)
            descendants = psutil.Process(run.pid).children(recursive=True)
        finally:
            run.kill()
    wait_until(lambda: not any(map(is_working, descendants)))
    before = entries(tmp_path)
    assert len(before) < len(local)
    assert_same_results(collect_meta_data(TABLES, SETTINGS, Workers(1), tmp_path), local)
    assert before.items() < entries(tmp_path).items()


def is_working(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_the_grid_needs_no_gama():
    script = (
        "import sys; from lotus_od.gamaod import SearchSettings, replay_search;"
        "assert len(replay_search(lambda spec: 1, SearchSettings('grid'))) == 302;"
        "assert 'gama' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_dask_cluster_with_its_own_disks_loses_nothing_with_a_worker(local, tmp_path):
    distributed = pytest.importorskip("distributed")
    cache, markers = tmp_path / "cache", tmp_path / "markers"
    markers.mkdir()

    class OwnDisk(distributed.WorkerPlugin):
        """Hides the cache from a worker, and holds the first one to finish an evaluation."""

        def setup(self, worker):
            from lotus_od.compute import ResultCache
            from lotus_od.gamaod import collect

            run = collect._run

            def hold_the_first(store, key, value, put=collect._JobStore.put):
                put(store, key, value)
                try:
                    (markers / "held").symlink_to(str(os.getpid()))
                except FileExistsError:
                    return
                time.sleep(600)

            collect._JobStore.put = hold_the_first
            collect._run = lambda job: run(replace(job, cache=ResultCache(markers / "absent")))

    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        ThreadPoolExecutor(1) as background,
        distributed.LocalCluster(n_workers=2, threads_per_worker=2, **loopback) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        client.register_plugin(OwnDisk())
        pids = client.run(os.getpid).values()
        workers = Workers(scheduler=cluster.scheduler_address)
        run = background.submit(collect_meta_data, TABLES, SETTINGS, workers, cache)
        wait_until(lambda: (markers / "held").is_symlink() or run.done())
        victim = int((markers / "held").readlink().name)
        assert victim in pids
        psutil.Process(victim).kill()
        frame = run.result(timeout=300)

    assert_same_results(frame, local)
    assert not (markers / "absent").exists()
    assert len(entries(cache)) == len(local)
    pd.testing.assert_frame_equal(collect_meta_data(TABLES, SETTINGS, Workers(1), cache), frame)
