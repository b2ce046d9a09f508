"""Results do not depend on where work runs, and nothing outlives a command."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from distributed import LocalCluster

import causal_asp as ca
from causal_asp.parallel import run_tasks

DATA = ca.sample(ca.random_network(40, 0), 120)


def work(jobs):
    fit = ca.learn(DATA, jobs=jobs)
    return fit.domain.laws, fit.confidence(4, jobs=jobs), [x[:4] for x in ca.pac_trials("monotone", [8], 4, jobs=jobs)]


@pytest.fixture(scope="module")
def scheduler():
    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None, silence_logs=50
    ) as local:
        yield local.scheduler_address


def test_processes_and_a_cluster_give_the_serial_results(scheduler, cli):
    expected = work(1)
    assert work(2) == expected
    with ca.cluster(scheduler):
        assert work(None) == expected
    ca.write_observations(DATA, "pairs.csv")
    assert cli("--scheduler", scheduler, "learn", "pairs.csv") == cli("learn", "pairs.csv")


def test_a_worker_that_dies_loses_nothing(scheduler, tmp_path):
    def square(number, mark=tmp_path / "died"):
        if number == 5 and not mark.exists():
            mark.touch()
            os._exit(1)
        return number**2

    with ca.cluster(scheduler):
        assert run_tasks(square, [(x,) for x in range(12)], None, "") == [x**2 for x in range(12)]
    assert (tmp_path / "died").exists()


def test_the_portfolio_finds_the_optimum():
    data = ca.sample(ca.read_domain("example:faulty_wiring"), 40, 2)
    fit = ca.learn(data, method="exact", solver="portfolio")
    assert fit.optimal and fit.domain.size == 5


def wait_until(condition):
    for _ in range(1200):
        if condition():
            return
        time.sleep(0.05)
    raise AssertionError("it never happened")


@pytest.mark.skipif(os.name == "nt", reason="POSIX signals")
@pytest.mark.parametrize("stop", ["SIGINT", "SIGKILL"])
@pytest.mark.parametrize(
    ("arguments", "children"),
    [("convert endless.lp -o out.bnet", 1), ("pac-trials --trials 100000 --jobs 2 --plot out.png", 3)],
)
def test_a_stopped_command_leaves_no_child_and_no_half_file(arguments, children, stop, file):
    file("endless.lp", "fluent(a). n(0). n(X + 1) :- n(X).")
    old = file(arguments.split()[-1], "old")
    with subprocess.Popen(
        [sys.executable, "-m", "causal_asp", *arguments.split()], stderr=subprocess.DEVNULL
    ) as command:
        try:
            wait_until(lambda: len(psutil.Process(command.pid).children()) >= children)
            family = psutil.Process(command.pid).children(recursive=True)
        finally:
            command.send_signal(getattr(signal, stop))

    def gone(child):
        try:
            return child.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_until(lambda: all(map(gone, family)))
    assert Path(old).read_text() == "old" and len(os.listdir()) == 2
