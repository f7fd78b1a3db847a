import os
import time
from functools import partial

import pytest

from lotus_od.compute import ResultCache, Workers
from lotus_od.evaluation.jobs import Job, Runner


def runner(folder, timeout=60, processes=1):
    return Runner(ResultCache(folder), Workers(processes), timeout)


@pytest.mark.parametrize("processes", [1, 2])
def test_a_key_is_measured_once_within_and_between_runs(tmp_path, processes):
    jobs = [Job(key, time.time_ns) for key in ("aa", "bb", "aa")]
    first = runner(tmp_path, processes=processes).run(jobs, "")
    assert first[0] == first[2] != first[1]
    assert runner(tmp_path).run(jobs, "") == first


def test_an_error_a_hang_and_a_crash_are_outcomes_and_the_rest_goes_on(tmp_path):
    works = [partial(int, "x"), partial(time.sleep, 60), partial(os._exit, 1), partial(abs, -3)]
    jobs = [Job(f"job{index}", work) for index, work in enumerate(works)]
    error, hang, crash, fine = runner(tmp_path, timeout=1).run(jobs, "")
    assert error.error.startswith("ValueError")
    assert "Stopped after 1 " in hang.error
    assert "died" in crash.error
    assert (fine.value, fine.error) == (3, "")

    quick = [Job(job.key, partial(abs, -1)) for job in jobs]
    assert [o.value for o in runner(tmp_path, timeout=1).run(quick, "")] == [None, None, 1, 3]
    assert [o.value for o in runner(tmp_path, timeout=9).run(quick, "")] == [None, 1, 1, 3]


def test_a_missing_package_stops_the_study_instead_of_failing_a_method(tmp_path):
    with pytest.raises(ImportError):
        runner(tmp_path).run([Job("aa", partial(__import__, "not_installed"))], "")
