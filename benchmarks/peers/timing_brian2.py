"""The spiking timing circuit, written by hand for Brian2 standalone in float32.

The task runs inside the network, so a trial ends at Go and is rewarded, as ours are. Connections
are factored as ours are, and those that spikes drive are event-driven. Weights change only at Go,
and a cell draws a random number for a kick only while it can be kicked.
"""

from typing import Any

import brian2
import numpy as np
from brian2 import ms

from benchmarks.harness import Timing
from benchmarks.peers.standalone import time_standalone
from leakybayes.circuits import Network, TimingCircuit
from leakybayes.circuits.network import names_in
from leakybayes.circuits.timing.base import USUAL_PAUSE

#: The variables of the one-cell group "task", which every other group can read.
_SHARED = names_in("""
    elapsed over resting ready_cue set_cue activity linear root logs whim samples volley pool vote
    inhibition drive tally votes estimate eta shift seen usual spread drift started producing
    gate0 gate1 gate2 gate3 gate4 gate5 leg0 leg1 leg2 leg3 open1 open2 open3
""")
_TASK = """
elapsed = (1 - over) * (elapsed + 1)
over = 0
resting = int(elapsed < pause)
ready_cue = int(elapsed == pause)
set_cue = int(elapsed == pause + interval)
started = (1 - resting) * clip(gate0, 0, 1)
producing = (1 - resting) * clip(gate1, 0, 1)
open1 = (1 - resting) * clip(gate2, 0, 1)
open2 = (1 - resting) * clip(gate3, 0, 1)
open3 = (1 - resting) * clip(gate4, 0, 1)
drive = pool / ((vote + leak) * clip(1 + stretch * whim, 0.2, 5))
tally = producing * tally + pool / per_step
votes = producing * votes + vote / per_step
estimate = votes / (tally + 1e-9) + lag
"""
_REWARD = """
over = 1
seen += 1
surprise = 100 - 1e-4 * ((elapsed - pause - 2 * interval) * 1000 / per_step)**2 - usual
usual += surprise / clip(seen, 1, 10)
surprise *= int(seen > 1)
spread += (abs(surprise) - spread) / clip(seen - 1, 1, 20)
hint = whim * clip(surprise / (spread + 1e-20), -3, 3)
drift += drift_rate * (hint - drift)
shift += clip(pace * (1 + (alarm * drift**2)**2), 0, largest) * hint * estimate
eta = clip(eta - eta**2.5 / 1.5, last_rate, 1)
"""
_SLOW = """
dv/dt = free * (current - v) / (10*ms) - (1 - free) * v / dt {noise} : 1 (unless refractory)
ds/dt = -s / (100*ms) : 1
on = clip(5*s - 2, 0, 1) : 1
current = {current} : 1
free = {free} : 1
"""
_POSTERIOR = """
dv/dt = (clip(tuned + restraint * (target - inhibition), -40, 20) - v) / (5*ms) : 1
tuned = started * (base + by_linear * linear + by_root * root + logs) : 1
deligibility/dt = (chance - (1 - producing) * eligibility) / dt : 1
dchance/dt = ((w + 1e-7) * exp(v) * usual_rate / per_step - chance) / dt : 1
"""


def standalone(name: str, circuit: TimingCircuit, interval: int, steps: int) -> Timing:
    """Show one interval (in steps) again and again; the result is activity, estimate, response."""
    pause = round(USUAL_PAUSE / circuit.dt)
    try:
        timing = time_standalone(
            name, lambda: _Builder(circuit.describe(), pause, interval).build(), steps * circuit.dt
        )
        ends = timing.result["ends"]
        responses = (ends.elapsed[:] - pause - interval) * circuit.dt
        return Timing(timing.seconds, np.array([ends.activity[:], ends.estimate[:], responses]))
    finally:
        brian2.prefs.core.default_float_dtype = np.float64
        brian2.get_device().reinit()
        brian2.set_device("runtime")


class _Builder:
    """Only the sizes, biases and weights come from our description."""

    def __init__(self, ours: Network, pause: int, interval: int) -> None:
        brian2.prefs.core.default_float_dtype = np.float32
        np.seterr(over="ignore")  # Brian2 compares results with 1e50, which float32 cannot hold.
        brian2.defaultclock.dt = ours.dt * ms
        brian2.seed(1)
        self.ours = {group.name: (group.size, group.values) for group in ours.groups}
        legs = np.eye(4).repeat(ours.group("ramp0").size, axis=1)
        self.ours["ramp_cells"] = legs.shape[1], {f"in{leg}": own for leg, own in enumerate(legs)}
        kept = {signal.name: ours.decay(signal) for signal in ours.signals}
        given = {key: x for g in ours.groups for key, x in g.values.items() if not np.ndim(x)}
        names = {"lag": given.pop("delay"), "pace": given.pop("step"), "per_step": 1000 / ours.dt}
        names |= {"fast": kept["pool"], "slow": kept["inhibition"]}
        first = {"eta": given.pop("eta"), "inhibition": given["target"]}
        self.names = given | names | {"pause": pause, "interval": interval}
        self.task = brian2.NeuronGroup(
            1,
            "\n".join(f"{name} : 1" for name in sorted(_SHARED)),
            threshold="gate5 > 0 and resting == 0",
            reset=_REWARD,
            namespace=self.names,
            name="task",
        )
        self.task.set_states(first)
        self.task.run_regularly(_TASK, when="start", name="cues")
        decay = "pool *= fast\nvote *= fast\ninhibition *= slow\nsamples = 0\nvolley = 0"
        self.task.run_regularly(decay, when="after_thresholds", name="decay")
        ends = brian2.SpikeMonitor(self.task, ["activity", "estimate", "elapsed"], name="ends")
        self.network = brian2.Network(self.task, ends)

    def build(self) -> brian2.Network:
        free = "(1 - resting) * clip(on + started - producing, 0, 1)"
        noise = "+ noise * sqrt(2 / (10*ms)) * xi"
        latches = self.slow("latches", "bias + 6 * on", ["bias"], free=free, noise=noise)
        self.total(latches, {"activity": "share * on_pre"})

        rises = {"linear": "rise_linear", "root": "rise_root", "logs": "rise_log"}
        current = "6 * clip((activity - below) * steepness, 0, 1)"
        counters = self.slow("counters", current, ["below", *rises.values()])
        self.total(counters, {name: f"{rise}_pre * on_pre" for name, rise in rises.items()})
        self.posterior()

        explorers = self.slow("explorers", "6 * on", ["weight"], "ready_cue > 0 and rand() < 0.5")
        self.total(explorers, {"whim": "weight_pre * on_pre"})
        pacing = "dv/dt = (gain * drive - v) / (20*ms) : 1 (unless refractory)"
        pacers = self.cells("pacers", pacing, ["gain", "release"], "v > 1", "v = 0", 25)
        self.join(pacers, self.task, on_pre="volley_post += release_pre")

        free = "in0 * (producing - open2) + in1 * (open1 - open3) + in2 * open2 + in3 * open3"
        legs = [f"in{leg}" for leg in range(4)]
        ramp = self.slow("ramp_cells", "6 * on", legs, "free > 0 and rand() < volley", free=free)
        for leg, cells in enumerate(np.split(np.arange(len(ramp)), 4)):
            self.total(ramp, {f"leg{leg}": "on_pre"}, cells)

        causes = ["ready_cue > 0", "set_cue > 0", *(f"leg{leg} >= quorum" for leg in range(4))]
        kick = " or ".join(f"(i // 5 == {role} and {cause})" for role, cause in enumerate(causes))
        gates = self.slow("gates", "6 * on", [], f"resting == 0 and ({kick})")
        for role in range(6):
            self.total(gates, {f"gate{role}": "on_pre"}, 5 * role + np.arange(5))
        return self.network

    def posterior(self) -> None:
        own = ["base", "by_linear", "by_root", "preferred", "w"]
        cells = self.cells("posterior", _POSTERIOR, own, "rand() < chance")
        votes = """
            samples_post += 1
            pool_post += (1 - fast) * per_step
            vote_post += (1 - fast) * per_step * (preferred_pre + shift_post - lag)
        """
        self.join(cells, self.task, on_pre=votes)
        share = "selectivity * 4 * eligibility_post / (tally_pre + 1)"
        self.join(self.task, cells, on_pre=f"w_post += eta_pre * ({share} + baseline - w_post)")
        kicked = "samples > 0 and rand() < samples / 32"
        interneurons = self.cells("interneurons", "", [], kicked, None, 2)
        self.join(interneurons, self.task, on_pre="inhibition_post += (1 - slow) * per_step")

    def slow(self, name: str, current: str, own: list[str], kick: str = "", **parts: str) -> Any:
        equations = _SLOW.format(current=current, **{"free": "1 - resting", "noise": ""} | parts)
        threshold = f"v > 1 or ({kick})" if kick else "v > 1 and free > 0"
        return self.cells(name, equations, own, threshold, "v = 0\ns = 1", 40)

    def cells(
        self,
        name: str,
        equations: str,
        own: list[str],
        threshold: str,
        reset: str | None = None,
        refractory: float = 0,
    ) -> Any:
        """Return a group with a value of `own` for each cell, linked to what it reads."""
        (size, values), read = self.ours[name], sorted(names_in(equations, threshold) & _SHARED)
        declared = [*(f"{key} : 1" for key in own), *(f"{key} : 1 (linked)" for key in read)]
        cells = brian2.NeuronGroup(
            size,
            "\n".join([equations, *declared]),
            method="euler",
            threshold=threshold,
            reset=reset,
            refractory=refractory * ms if refractory else False,
            namespace=self.names,
            name=name,
        )
        cells.set_states({key: values[key] for key in own})
        for key in read:
            setattr(cells, key, brian2.linked_var(self.task, key))
        self.network.add(cells)
        return cells

    def total(self, source: Any, sums: dict[str, str], cells: np.ndarray | None = None) -> None:
        model = "\n".join(f"{name}_post = {term} : 1 (summed)" for name, term in sums.items())
        links = self.join(source, self.task, cells, model=model, name=f"sum_{min(sums)}")
        for updater in links.summed_updaters.values():
            updater.when = "end"

    def join(self, source: Any, target: Any, cells: np.ndarray | None = None, **how: str) -> Any:
        how = {"name": f"{source.name}_to_{target.name}"} | how
        links = brian2.Synapses(source, target, namespace=self.names, **how)
        sources = np.arange(len(source)) if cells is None else cells
        i, j = np.meshgrid(sources, np.arange(len(target)))
        links.connect(i=i.ravel(), j=j.ravel())
        self.network.add(links)
        return links
