"""A timing circuit's own network as Brian2 standalone, which cannot wait for Go or pay a reward."""

import brian2
import numpy as np

from benchmarks.harness import Timing
from benchmarks.peers.standalone import time_standalone
from leakybayes.circuits import TimingCircuit, to_brian2


def standalone(name: str, circuit: TimingCircuit, interval: int, period: int, count: int) -> Timing:
    """Show one interval every `period` steps; the result is each trial's activity and lateness."""

    def build() -> brian2.Network:
        brian2.seed(1)
        network = to_brian2(circuit)
        signals = network["signals"]
        # Ready waits a little, since rounding can put the monitor's clock a step behind.
        cues = f"""
            step = timestep(t, dt) % {period} - 5
            ready_cue = int(step == 0)
            set_cue = int(step == {interval})
        """
        signals.run_regularly(cues, when="before_groups", name="cues")
        every = period * circuit.dt * brian2.ms
        network.add(
            brian2.StateMonitor(signals, ["activity", "lateness"], 0, dt=every, name="ends")
        )
        return network

    try:
        timing = time_standalone(name, build, (count * period + 2) * circuit.dt)
        ends = timing.result["ends"]
        return Timing(timing.seconds, np.array([ends.activity[0, 1:], ends.lateness[0, 1:]]))
    finally:
        brian2.get_device().reinit()
        brian2.set_device("runtime")
