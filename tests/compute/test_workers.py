import json
import os
import subprocess
import sys
import time
from threading import Timer

import psutil
import pytest

from lotus_od.compute import Workers, run_tasks
from lotus_od.errors import LotusError


@pytest.mark.parametrize("processes", [1, 2])
def test_results_are_in_task_order_and_each_is_handed_over(processes, capsys):
    def square(number):
        time.sleep(0.3 * (number == 0))
        return number**2, os.getpid()

    kept = {}
    results = run_tasks(square, range(5), Workers(processes), "Squaring", kept.__setitem__)
    assert [value for value, _ in results] == [0, 1, 4, 9, 16]
    assert kept == dict(enumerate(results))
    assert all((pid == os.getpid()) == (processes == 1) for _, pid in results)
    assert "5/5" in capsys.readouterr().err


def test_local_processes_are_single_threaded():
    def threads(_):
        import numpy  # noqa: F401
        from threadpoolctl import threadpool_info

        return {pool["num_threads"] for pool in threadpool_info()}

    assert run_tasks(threads, [0], Workers(2), "Counting")[0] <= {1}


def test_an_error_stops_the_other_processes():
    def fail_or_hang(number):
        time.sleep(600 * number)
        raise LotusError("Bad table.")

    before = set(psutil.Process().children())
    with pytest.raises(LotusError, match="Bad table"):
        run_tasks(fail_or_hang, range(4), Workers(2), "Failing")
    assert set(psutil.Process().children()) <= before


def test_a_lost_process_is_one_clear_error():
    with pytest.raises(LotusError, match="worker was lost"):
        run_tasks(os._exit, [1], Workers(2), "Dying")


@pytest.mark.parametrize("settings", [{"processes": 0}, {"processes": "2"}, {"scheduler": 8786}])
def test_bad_settings_are_refused(settings):
    with pytest.raises(LotusError, match=next(iter(settings))):
        Workers(**settings)


def test_a_lost_scheduler_is_one_clear_error(tmp_path):
    pytest.importorskip("distributed")
    command = [sys.executable, "-m", "dask", "scheduler", "--host", "127.0.0.1", "--port", "0"]
    command += ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    command += ["--scheduler-file", file := tmp_path / "scheduler.json"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as scheduler:
        while not (file.exists() and file.read_text().endswith("}")):
            assert scheduler.poll() is None
            time.sleep(0.1)
        workers = Workers(scheduler=json.loads(file.read_text())["address"])
        Timer(3, scheduler.kill).start()
        with pytest.raises(LotusError, match=r"scheduler at .* was lost"):
            run_tasks(abs, [1], workers, "Waiting")
