"""Timing a sequence circuit, or a sweep of one, here and in the other simulators."""

import itertools
import math
import multiprocessing
import os
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import Any
from unittest import mock

import numpy as np

import leakybayes as lb
from benchmarks.harness import NO_AVX512, Row, Timing, time_call
from benchmarks.peers.circuit_job import circuit_job, decoded
from benchmarks.peers.process import run_peer
from leakybayes.circuits import SequenceCircuit
from leakybayes.circuits.engines.fast.lanes import kernels
from leakybayes.validation.measures import rmse

PEERS = {
    "Brian2 standalone": "circuit_brian2:standalone",
    "BrainPy": "circuit_brainpy:spiking",
    "Nengo": "circuit_nengo:run",
}
#: A peer runs this many steps of a cell, in all of its circuits, but at least `FEWEST_TRIALS`.
PEER_STEPS = {"Brian2 standalone": 1e8, "BrainPy": 4e8, "Nengo": 1e7}
FEWEST_TRIALS, MOST_TRIALS, CHECKED_TRIALS = 4, 50, 25
TASK = lb.tasks.ChangePoint()

Swept = Mapping[str, Sequence[float]]


def time_ours(circuit: SequenceCircuit, swept: Swept, n_trials: int) -> Timing:
    """Time whole calls, each with a new seed, once their kernels are compiled."""
    trials, seeds = TASK.sample(n_trials, seed=1), itertools.count(2)

    def run(count: int) -> Any:
        if swept:
            return lb.sweep(circuit, trials[:count], swept, seed=next(seeds), progress=False)
        return lb.simulate(circuit, trials[:count], seed=next(seeds), progress=False)

    with mock.patch.object(kernels, "COMPILE_SECONDS", 0):
        run(n_trials if circuit.level == "rate" else 2)
    return time_call(lambda: run(n_trials), warm=False)


def variants(circuit: SequenceCircuit, swept: Swept) -> list[SequenceCircuit]:
    """Return the circuit of each cell of a sweep."""
    cells = itertools.product(*swept.values())
    return [circuit.replace(**dict(zip(swept, cell, strict=True))) for cell in cells]


def compare(
    case: str,
    circuit: SequenceCircuit,
    swept: Swept,
    n_trials: int,
    peers: Sequence[str],
    output: str = "prediction",
) -> Row:
    """Time spiking circuits, and check that each peer follows their formula about as well."""
    ours, circuits = time_ours(circuit, swept, n_trials), variants(circuit, swept)
    trials, middle = TASK.sample(MOST_TRIALS, seed=1), circuits[len(circuits) // 2]
    wanted = np.array([lb.simulate(each.formula(), trials)[output] for each in circuits])
    own = lb.simulate(middle, trials[:CHECKED_TRIALS], seed=1, progress=False)[output]
    errors, timings = [rmse(own, wanted[len(circuits) // 2, :CHECKED_TRIALS])], {}
    for name in peers:
        count = PEER_STEPS[name] / (1000 * circuit.neurons * len(circuits))
        count = int(np.clip(math.ceil(count), FEWEST_TRIALS, MOST_TRIALS))
        timing = run_peer(PEERS[name], circuit_job(circuits, trials.outcome.values[:count], 1))
        timings[name] = Timing(timing.seconds * n_trials / count)
        errors.append(rmse(decoded(circuits, timing.result, output), wanted[:, :count]))
        if not errors[-1] <= 3 * errors[0] + 1e-3:
            raise RuntimeError(f"{case}: {name} is less accurate, with RMSE {errors[-1]:.4f}")
    note = f"RMSE {errors[0]:.4f}; {max(errors[1:]):.4f}"
    if swept:
        alone = time_ours(middle, {}, min(n_trials, MOST_TRIALS))
        looped = alone.seconds * len(circuits) * n_trials / min(n_trials, MOST_TRIALS)
        note += f". {looped / ours.seconds:.1f}× a loop"
    size = f"{len(circuits)} × " * bool(swept) + f"{circuit.neurons:,} cells, {n_trials:,} trials"
    return Row(case, size, ours, timings, note)


def without_avx512(function: Callable[..., Row], *arguments: Any) -> Row:
    """Return ``function(*arguments)`` from a process in which neither side may use AVX-512."""
    settings = {
        NO_AVX512: "1",
        "NUMBA_CPU_NAME": "haswell",
        "NUMBA_CPU_FEATURES": "",
        "NPY_DISABLE_CPU_FEATURES": " ".join(_numpy_avx512()),
        "OPENBLAS_CORETYPE": "Haswell",
        "XLA_FLAGS": f"--xla_cpu_max_isa=AVX2 {os.environ.get('XLA_FLAGS', '')}",
    }
    spawning = multiprocessing.get_context("spawn")
    with mock.patch.dict(os.environ, settings), ProcessPoolExecutor(1, spawning) as process:
        return process.submit(function, *arguments).result()


def has_avx512() -> bool:
    return bool(_numpy_avx512())


def _numpy_avx512() -> list[str]:
    found = np.show_config("dicts")["SIMD Extensions"].get("found", [])
    return [name for name in found if name.startswith(("AVX512", "X86_V4"))]
