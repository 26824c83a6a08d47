"""The circuits of `circuit_job` in BrainPy: one batch, in one compiled loop.

Of the layouts that were tried this is the fastest: noise is drawn for many steps at once and joined
to the bias, a cell's spike is its own reset flag, and decoding is a product with a matrix.
"""

import json

from benchmarks.harness import Timing, time_call
from benchmarks.peers.process import Job, stay_on_one_core

stay_on_one_core()  # Before JAX starts its threads.

import brainpy as bp  # noqa: E402
import brainpy.math as bm  # noqa: E402
import jax.numpy as jnp  # noqa: E402
import numpy as np  # noqa: E402

#: Steps whose noise is drawn at once.
WINDOW = 100
UNROLL = 4
FUNCTIONS = {name: getattr(jnp, name) for name in ("abs", "clip", "sqrt", "exp", "log", "inf")}
FUNCTIONS["int"] = lambda truth: jnp.where(truth, 1.0, 0.0)


class Pool(bp.DynamicalSystem):
    def __init__(self, job: Job, name: str) -> None:
        super().__init__()
        self.job = job
        self.kick = job[f"{name}_kick"]
        self.bias, self.encoder, v = (
            jnp.asarray(job[f"{name}_{part}"]) for part in ("bias", "encoder", "v")
        )
        self.v = bm.Variable(jnp.tile(v, (job["circuits"], 1)))
        self.a = bm.Variable(jnp.zeros_like(self.v.value)) if job["adaptation"] else None

    def pushes(self) -> jnp.ndarray | None:
        """Return what every circuit's cells get in each step of a window."""
        if not self.job["noise"]:
            return None
        normal = bm.as_jax(bm.random.randn(WINDOW, self.bias.size))
        return self.job["leak"] * self.bias + self.job["noise"] * normal

    def update(self, push: jnp.ndarray | None, x: jnp.ndarray, offset: jnp.ndarray | None):
        leak, v = self.job["leak"], self.v.value
        push = leak * self.bias if push is None else push
        new = (1 - leak) * v + push + self.encoder * (leak * x)[:, None]
        if offset is not None:
            new += jnp.atleast_1d(leak * offset)[:, None]
        if self.a is not None:
            a = self.a.value + jnp.where(v > 1, self.job["adaptation"], 0)
            new, self.a.value = new - leak * a, self.job["adaptation_kept"] * a
        self.v.value = v = jnp.where(v > 1, 0, jnp.maximum(new, -1))
        return (v > 1).astype(v.dtype) @ jnp.full(v.shape[1], self.kick)


class Circuits(bp.DynamicalSystem):
    def __init__(self, job: Job) -> None:
        super().__init__()
        self.about = about = json.loads(job["description"])
        self.pools = bm.node_dict({name: Pool(job, name) for name in about["pools"]})
        first = {name: jnp.asarray(values) for name, values in about["state"].items()}
        self.known = FUNCTIONS | about["constants"] | first
        self.state = bm.Variable(jnp.stack([first[name] for name in about["changing"]]))

    def update(self, inputs: jnp.ndarray, pushes: dict) -> None:
        about = self.about
        names = self.known | dict(zip(about["changing"], self.state.value, strict=True))
        names |= dict(zip(about["inputs"], inputs, strict=True))
        exec("\n".join(about["drives"]), names)
        for name, pool in self.pools.items():
            drives = names[f"{name}_x"], names.get(f"{name}_offset")
            names[f"{name}_output"] = pool.update(pushes[name], *drives)
        exec("\n".join(about["step"]), names)
        self.state.value = jnp.stack(jnp.broadcast_arrays(*map(names.get, about["changing"])))


def spiking(job: Job) -> Timing:
    """Use float32, but float64 without noise, as we do."""
    if not job["noise"]:
        bm.enable_x64()
    model = Circuits(job)
    read = np.array([model.about["changing"].index(name) for name in model.about["read"]])

    def window(inputs: jnp.ndarray) -> jnp.ndarray:
        reading = model.state.value[read]
        pushes = {name: pool.pushes() for name, pool in model.pools.items()}
        bm.for_loop(model.update, (inputs, pushes))
        return reading

    inputs = np.column_stack([job[name] for name in model.about["inputs"]])
    windows = jnp.asarray(inputs.reshape(-1, WINDOW, inputs.shape[1]))
    timing = _timed(bm.jit(lambda: bm.for_loop(window, windows)))
    return Timing(timing.seconds, timing.result[:: round(job["period"] / job["dt"] / WINDOW)])


def rate(job: Job) -> Timing:
    """Run rate units, u ← u + gate·(news·x − leak·u), in float32; x is the outcome less ½.

    The gate is open for one window of each trial. With `skips`, no step is taken in the others.
    """
    leak, news, u = jnp.asarray(job["leak"]), jnp.asarray(job["news"]), bm.zeros(job["leak"].size)
    u, windows = bm.Variable(u), 1 if job["skips"] else job["windows"]

    def window(x: jnp.ndarray, gate: jnp.ndarray) -> jnp.ndarray:
        def step(_: jnp.ndarray) -> None:
            u.value += gate * (news * x - leak * u.value)

        reading = u.value
        bm.for_loop(step, jnp.arange(job["steps"]), unroll=UNROLL)
        return reading

    shown = jnp.asarray(np.repeat(job["outcomes"] - 0.5, windows))
    gates = jnp.asarray(np.resize(np.eye(windows)[0], shown.size))
    return _timed(bm.jit(lambda: bm.for_loop(window, (shown, gates))[::windows]))


def _timed(simulate) -> Timing:
    readings = np.asarray(simulate())  # This call compiles; the timed ones run on from its state.
    return Timing(time_call(lambda: np.asarray(simulate()), runs=3, warm=False).seconds, readings)
