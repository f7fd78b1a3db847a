import os
import subprocess
import sys
import time
from threading import Thread

import psutil
import pytest

from lotus_od.compute import Sandbox, SandboxDied, SandboxTimeout


@pytest.fixture
def sandbox():
    with Sandbox() as sandbox:
        yield sandbox


def test_one_process_serves_calls_through_errors_and_prints(sandbox):
    pid = sandbox.call(os.getpid)
    with pytest.raises(ZeroDivisionError):
        sandbox.call(divmod, 1, 0)
    sandbox.call(os.write, 1, b"noise\n")
    assert sandbox.call(os.getpid) == pid != os.getpid()
    sandbox.close()
    assert not psutil.pid_exists(pid)


def test_compiled_code_that_hangs_is_killed_and_replaced(sandbox):
    pid = sandbox.call(os.getpid)
    with pytest.raises(SandboxTimeout):
        sandbox.call(sum, range(10**15), timeout=0.1)
    assert not psutil.pid_exists(pid)
    assert sandbox.call(abs, -1) == 1


def test_a_death_is_reported_and_survived(sandbox):
    with pytest.raises(SandboxDied, match="code 7"):
        sandbox.call(os._exit, 7)
    assert sandbox.call(abs, -1) == 1


def test_a_stream_delivers_what_came_before_a_hang(sandbox):
    def two_then_hang():
        yield from (1, 2)
        time.sleep(600)

    stream = sandbox.stream(two_then_hang, timeout=1)
    assert [next(stream), next(stream)] == [1, 2]
    with pytest.raises(SandboxTimeout):
        next(stream)


def test_an_abandoned_stream_does_not_answer_the_next_call(sandbox):
    stream = sandbox.stream(range, 100)
    next(stream)
    stream.close()
    assert sandbox.call(abs, -7) == 7


def test_it_outlives_the_thread_that_first_used_it(sandbox):
    pids = []
    thread = Thread(target=lambda: pids.append(sandbox.call(os.getpid)))
    thread.start()
    thread.join()
    assert [sandbox.call(os.getpid)] == pids


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux can end busy compiled code.")
def test_it_runs_no_script_twice_and_dies_with_its_parent(tmp_path):
    script = tmp_path / "unguarded.py"
    script.write_text(
        "import os\n"
        "from lotus_od.compute import Sandbox\n"
        "print('started', flush=True)\n"
        "Sandbox().call(lambda: (print(os.getpid(), flush=True), sum(range(10**15))))\n"
    )
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen([sys.executable, script], **output) as parent:
        try:
            assert parent.stdout.readline() == "started\n"
            assert parent.stdout.readline().strip().isdigit()
        finally:
            parent.kill()
        assert parent.communicate(timeout=30)[0] == ""  # The pipe ends once the child has gone.
