import _thread
import importlib
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import numpy as np
import pytest

from snmlsym.budget import OutOfTime, budget
from snmlsym.errors import InputError


def spin(seconds=5.0):
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        pass


def interrupted(seconds=0.02):
    finished = False
    with budget(seconds) as limit:
        spin()
        finished = True
    return limit.expired and not finished


@pytest.fixture(autouse=True)
def no_thread_is_left():
    before = set(threading.enumerate())
    yield
    assert set(threading.enumerate()) <= before


@pytest.mark.parametrize("seconds", [0, 0.02, np.float32(0.02)])
def test_stops_a_loop(seconds):
    assert interrupted(seconds)


def test_works_off_the_main_thread():
    with ThreadPoolExecutor(3) as pool:
        assert all(pool.map(interrupted, [0.01, 0.02, 0.03]))


@pytest.mark.parametrize("seconds", [None, 60, float("inf"), 10**400])
def test_a_block_in_time_is_left_alone(seconds):
    with budget(seconds) as limit:
        spin(0.01)
    assert not limit.expired


@pytest.mark.parametrize("seconds", [-1, float("nan"), "3", True])
def test_rejects_meaningless_seconds(seconds):
    with pytest.raises(InputError, match="timeout"):
        budget(seconds)


def test_serves_one_block():
    with budget(1) as limit:
        pass
    with pytest.raises(InputError, match="one block"), limit:
        pass


def test_fires_again_when_swallowed():
    reached = []
    with budget(0.01):
        with suppress(OutOfTime):
            spin()
        reached.append("swallowed")
        spin()
        reached.append("end")
    assert reached == ["swallowed"]


@pytest.mark.parametrize(("outer_seconds", "inner_seconds"), [(0.05, 60), (60, 0.05)])
def test_each_block_takes_only_its_own_timeout(outer_seconds, inner_seconds):
    between = False
    with budget(outer_seconds) as outer:
        with budget(inner_seconds) as inner:
            spin()
        between = True
    assert between == inner.expired == (not outer.expired) == (inner_seconds < outer_seconds)


def test_works_inside_another_context_manager():
    @contextmanager
    def wrapped():
        with budget(0.01) as limit:
            yield limit

    with wrapped() as limit:
        spin()
    assert limit.expired


def test_never_fires_after_the_block():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    expired = set()
    try:
        for step in range(300):
            with budget(3e-4) as outer, budget(3e-4) as inner:
                spin(step * 5e-6)
            expired.add(outer.expired or inner.expired)
    finally:
        sys.setswitchinterval(interval)
    spin(0.25)
    assert True in expired


def test_an_alarm_during_the_last_operator_does_not_escape():
    matrix = np.ones((400, 400), dtype=np.int64)
    with budget(0.001):
        product = matrix @ matrix  # releases the GIL, and no check for exceptions follows it
    spin(0.25)
    assert product[0, 0] == 400


def test_an_import_is_finished_first(tmp_path, monkeypatch):
    (tmp_path / "slow_to_import.py").write_text("import time\nfor _ in range(20): time.sleep(0.01)\nwhole = True\n")
    monkeypatch.syspath_prepend(tmp_path)
    with budget(0.05) as limit:
        importlib.import_module("slow_to_import")
        spin()
    assert limit.expired
    assert sys.modules.pop("slow_to_import").whole


def test_works_in_a_module_that_is_being_imported(tmp_path, monkeypatch):
    source = "from snmlsym.budget import budget\nwith budget(0.01) as limit:\n    for _ in range(10**8): pass\n"
    (tmp_path / "timed_at_import.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    importlib.import_module("timed_at_import")
    assert sys.modules.pop("timed_at_import").limit.expired


def test_ctrl_c_and_errors_pass():
    with pytest.raises(KeyboardInterrupt), budget(60):
        _thread.interrupt_main()
        spin()
    with pytest.raises(ZeroDivisionError), budget(60):
        divmod(1, 0)


def test_does_not_load_sympy():
    code = "import sys, snmlsym.budget; sys.exit('sympy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_budget_works_under_a_tracer():
    program = "import sys; from snmlsym.budget import budget\nsys.settrace(lambda *_: None)\nwith budget(60): pass\n"
    program += "with budget(0.01) as limit:\n    while True: pass\nprint(limit.expired)"
    assert (
        subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=30).stdout == "True\n"
    )


def test_the_watchdog_survives_garbage_collection():
    """A callback of the collector lets the watched thread run on while its frames are being read."""
    code = """
import gc, sys, time
from snmlsym.budget import budget
gc.callbacks.append(lambda *_: time.sleep(0))
gc.set_threshold(1)
sys.setswitchinterval(1e-6)
descend = lambda depth: depth and descend(depth - 1)
for _ in range(300):
    with budget(1e-4):
        for _ in range(50):
            descend(300)
assert gc.isenabled()
"""
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == 0
