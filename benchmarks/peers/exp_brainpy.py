"""The EXP circuits of `exp_job` in BrainPy: one batch in float32, in one compiled loop."""

from benchmarks.harness import Timing, time_call
from benchmarks.peers.process import Job, stay_on_one_core

stay_on_one_core()  # Before JAX starts its threads.

import brainpy as bp  # noqa: E402
import brainpy.math as bm  # noqa: E402
import jax.numpy as jnp  # noqa: E402
import numpy as np  # noqa: E402

#: Fewer cells than this run faster with their noise drawn for a whole window at once.
SMALL = 2000
UNROLL = 4


class Rate(bp.DynamicalSystem):
    def __init__(self, job: Job) -> None:
        super().__init__()
        self.reach, self.pull = job["reach"], jnp.asarray(job["gain"] * job["dt"] / job["tau"])
        self.u = bm.Variable(jnp.asarray(job["u"]))

    def show(self, target: jnp.ndarray, gate: jnp.ndarray, steps: int) -> None:
        bm.for_loop(lambda _: self.update(target, gate), jnp.arange(steps), unroll=UNROLL)

    def update(self, target: jnp.ndarray, gate: jnp.ndarray) -> None:
        self.u.value += self.pull * gate * (self.reach * target - self.u.value)


class Spiking(bp.DynamicalSystem):
    def __init__(self, job: Job) -> None:
        super().__init__()
        self.leak, self.decay = job["dt"] / job["tau"], job["decay"]
        self.noise = job["noise"] * (2 * self.leak) ** 0.5
        self.kick = jnp.asarray(job["kick"])
        # The circuits share their tuning, so one row serves them all.
        self.bias, self.from_u, self.from_target, self.blocked = (
            jnp.asarray(job[name][0]) for name in ("bias", "from_u", "from_target", "blocked")
        )
        self.u, self.v = bm.Variable(jnp.asarray(job["u"])), bm.Variable(jnp.asarray(job["v"]))
        self.fired = bm.Variable(jnp.zeros(job["v"].shape, bool))

    def show(self, target: jnp.ndarray, gate: jnp.ndarray, steps: int) -> None:
        outside = self.bias + self.from_target * target - self.blocked * (1 - gate)
        shape, small = self.v.shape, self.v.size < SMALL

        def step(_: jnp.ndarray) -> None:
            self.update(outside, bm.random.randn(*shape) if self.noise else 0)

        if small and self.noise:
            bm.for_loop(lambda normal: self.update(outside, normal), bm.random.randn(steps, *shape))
        else:
            bm.for_loop(step, jnp.arange(steps), unroll=1 if small or self.noise else UNROLL)

    def update(self, outside: jnp.ndarray, normal: jnp.ndarray) -> None:
        u, v = self.u.value, self.v.value
        v += self.leak * (outside + self.from_u * u[:, None] - v) + self.noise * bm.as_jax(normal)
        v = jnp.where(self.fired.value, 0, jnp.maximum(v, -1))
        self.fired.value = fired = v > 1
        self.v.value = v  # A cell that fired is reset by its refractory step.
        self.u.value = self.decay * u + jnp.where(fired, self.kick, 0).sum(axis=1)


def run(job: Job) -> Timing:
    model = Spiking(job) if job["spiking"] else Rate(job)
    steps = round(job["window"] / job["dt"])

    def window(target: jnp.ndarray, gate: jnp.ndarray) -> jnp.ndarray:
        reading = model.u.value
        model.show(target, gate, steps)
        return reading

    inputs = jnp.asarray(job["target"]), jnp.asarray(job["gate"])
    simulate = bm.jit(lambda: bm.for_loop(window, inputs))
    readings = np.asarray(simulate())  # This call compiles; the timed ones run on from its state.
    return Timing(time_call(lambda: np.asarray(simulate()), runs=3, warm=False).seconds, readings)
