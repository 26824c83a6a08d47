"""A rate network and Hodgkin–Huxley cells by Euler's method, in NumPy and JAX, in float64."""

from collections.abc import Callable
from typing import Any

import numpy as np

from benchmarks.harness import Timing, time_call
from benchmarks.peers.networks_job import SQUID_REST
from benchmarks.peers.process import Job, stay_on_one_core


def _rate_step(xp: Any, dt: float, weights: Any, state: tuple) -> tuple:
    (x,) = state
    return (x + dt / 10 * (weights @ xp.tanh(x) - x),)


def _squid_step(xp: Any, dt: float, drive: Any, state: tuple) -> tuple:
    v, m, h, n = state
    for_m, for_n, n2 = (v + 40) * -0.1, (v + 55) * -0.1, n * n
    current = drive - 120 * m * m * m * h * (v - 50) - 36 * n2 * n2 * (v + 77) - 0.3 * (v + 54.4)
    dm = (1 - m) * for_m / xp.expm1(for_m) - 4 * xp.exp((v + 65) * (-1 / 18)) * m
    dh = 0.07 * xp.exp((v + 65) * -0.05) * (1 - h) - h / (1 + xp.exp((v + 35) * -0.1))
    dn = 0.1 * (1 - n) * for_n / xp.expm1(for_n) - 0.125 * xp.exp((v + 65) * -0.0125) * n
    return v + dt * current, m + dt * dm, h + dt * dh, n + dt * dn


def _problem(job: Job) -> tuple[Callable[..., tuple], np.ndarray, tuple]:
    if "weights" in job:
        return _rate_step, np.ascontiguousarray(job["weights"].T), (job["x"],)
    return (
        _squid_step,
        job["drive"],
        tuple(np.full_like(job["drive"], x) for x in SQUID_REST.values()),
    )


def in_numpy(job: Job) -> Timing:
    step, given, first = _problem(job)

    def run() -> np.ndarray:
        state = first
        for _ in range(job["steps"]):
            state = step(np, job["dt"], given, state)
        return state[0]

    return time_call(run, warm=False)


def in_jax(job: Job) -> Timing:
    stay_on_one_core()
    import jax

    jax.config.update("jax_enable_x64", True)
    step, given, first = _problem(job)

    @jax.jit
    def run(given: Any, state: tuple) -> Any:
        def advance(_: Any, state: tuple) -> tuple:
            return step(jax.numpy, job["dt"], given, state)

        return jax.lax.fori_loop(0, job["steps"], advance, state)[0]

    given, first = jax.device_put((given, first))
    return time_call(lambda: np.asarray(run(given, first)))
