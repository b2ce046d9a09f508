"""Inputs and timing for the benchmarks."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
import time
from argparse import Namespace
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

import causal_asp as ca
from causal_asp.domain.builder import DomainBuilder

Rows = Iterator[dict[str, Any]]

_read = cache(ca.read_domain)


def network_files(options: Namespace) -> list[Path]:
    return sorted((options.corpus / "networks").glob("*.bnet"))[:: options.every]


def networks(options: Namespace, most_fluents: int = 10**9) -> dict[str, ca.Domain]:
    worlds = {path.stem: _read(path) for path in network_files(options)}
    return {name: world for name, world in worlds.items() if len(world.fluents) <= most_fluents}


def random_network(fluents: int, seed: int) -> ca.Domain:
    """Each fluent has one to three laws of one to four literals, and is otherwise false."""
    random, builder = np.random.default_rng(seed), DomainBuilder()
    names = [f"g{index}" for index in range(fluents)]
    for name in names:
        bodies = [random.choice(fluents, random.integers(1, 5), replace=False) for _ in range(random.integers(1, 4))]
        terms = [tuple(ca.Literal(names[i], bool(random.random() < 0.7)) for i in body) for body in bodies]
        builder.assign(ca.Literal(name), terms)
    return builder.build(names)


def timed(function: Callable[..., Any], *arguments: Any, repeats: int = 1, **options: Any) -> tuple[float, Any]:
    """The best wall-clock seconds of some runs, and the result."""
    best = np.inf
    for _ in range(repeats):
        started = time.perf_counter()
        result = function(*arguments, **options)
        best = min(best, time.perf_counter() - started)
    return best, result


def run_python(*arguments: object) -> tuple[float, float, str]:
    """Seconds, peak gigabytes and output of a fresh Python process."""
    started = time.perf_counter()
    with tempfile.TemporaryFile("w+") as output:
        child = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=output, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        if status:
            raise RuntimeError(f"{arguments} failed")
        output.seek(0)
        return time.perf_counter() - started, usage.ru_maxrss / 1e6, output.read()


def run_command(*arguments: object) -> tuple[float, float, str]:
    return run_python("-m", "causal_asp", *arguments)


def run_r(script: str, *arguments: object, seconds: float) -> str | None:
    """The output of an R script in this folder, or None if it runs out of time. Rscript must be on the PATH."""
    command = ["Rscript", str(Path(__file__).with_name(script)), *map(str, arguments)]
    try:
        return subprocess.run(command, capture_output=True, text=True, check=True, timeout=seconds).stdout
    except subprocess.TimeoutExpired:
        return None


def geometric_mean(values: Any) -> float:
    return float(np.exp(np.mean(np.log(list(values)))))


def note(options: Namespace, *things: object) -> None:
    if options.verbose:
        print(*(f"{thing:.3g}" if isinstance(thing, float) else thing for thing in things), file=sys.stderr, flush=True)
