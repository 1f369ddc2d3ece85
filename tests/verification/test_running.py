"""Time budgets, threads, the caller's settings, and a Dask cluster."""

import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import flint
import mpmath
import pytest

from snmlsym import Family, families, verify

# Neither a proof nor a witness is found for this one, so the search runs until it is stopped.
ENDLESS = "1 - abs(x - m)", {"x": "(m - 1, m + 1)"}, {"m": "R"}


def statuses(report):
    return "".join(verdict.status[0] for verdict in report.values())


@pytest.mark.parametrize("off_main_thread", [False, True])
def test_a_timeout_keeps_what_was_reached(off_main_thread):
    family, threads = Family(*ENDLESS), threading.active_count()
    family.max_likelihood([0, 1])  # the family's own analysis is then done, and shows that the support moves
    start = time.monotonic()
    with ThreadPoolExecutor(1) as pool:
        report = pool.submit(verify, family, timeout=1).result() if off_main_thread else verify(family, timeout=1)
    assert time.monotonic() - start < 10
    assert statuses(report) == "uuiiui"
    assert "time budget of 1 s ran out" in report["a"].reason
    assert threading.active_count() == threads


def test_a_report_names_its_prefix_however_little_time_there_is():
    report = verify(Family(*ENDLESS), given=[0, 1], timeout=0)
    assert (report["a"].status, report.given) == ("undecided", (0, 1))


def test_the_settings_of_the_caller_neither_matter_nor_change(monkeypatch):
    monkeypatch.setattr(flint.ctx, "prec", 5)
    monkeypatch.setattr(mpmath.mp, "prec", 7)
    limit = sys.get_int_max_str_digits()
    sweep = [Family(f"exp(-m{i})*m{i}**x/x!", {"x": "0..oo"}, {f"m{i}": "(0, oo)"}) for i in range(3)]
    with ThreadPoolExecutor(3) as pool:
        reports = list(pool.map(lambda family: verify(family, given=[2]), sweep))
    assert [statuses(report) for report in reports] == ["rrrrrr"] * 3
    assert len({report["d"].witness.decimals for report in reports}) == 1
    assert (flint.ctx.prec, mpmath.mp.prec, sys.get_int_max_str_digits()) == (5, 7, limit)


@pytest.mark.slow
def test_the_hash_seed_does_not_matter(tmp_path):
    program = (
        "import sys; from snmlsym import families, verify\n"
        "for name in 'gaussian', 'categorical', 'uniform', 'exponential_tweedie_pair':\n"
        "    verify(families.named(name)).write_certificate(sys.argv[1]); print(open(sys.argv[1]).read())"
    )
    command = [sys.executable, "-c", program, tmp_path / "certificate.json"]
    outputs = {subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": seed}) for seed in ("1", "2")}
    assert len(outputs) == 1


@pytest.mark.slow
def test_a_sweep_on_dask():
    from distributed import Client

    sweep = [families.exponential(), families.bernoulli(), Family(*ENDLESS)]
    with Client(n_workers=2, threads_per_worker=1, dashboard_address=None, host="127.0.0.1") as client:
        reports = client.gather(client.map(verify, sweep[:2]))
        (stopped,) = client.gather(client.map(verify, sweep[2:], timeout=1))
    assert [statuses(report) for report in reports] == ["pppppp", "rrrrrr"]
    assert reports[0] == verify(sweep[0])
    assert "time budget" in stopped["a"].reason
