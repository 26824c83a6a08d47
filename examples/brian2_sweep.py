"""From a short Brian2 script to a parameter sweep: inhibition in a sparse, delayed network."""

from dataclasses import replace

import brian2
import numpy as np
import pandas as pd
from brian2 import ms, mV

import leakybayes as lb
from leakybayes import circuits


def script() -> circuits.Network:
    """An ordinary Brian2 model, up to its last line."""
    brian2.prefs.codegen.target = "numpy"  # Sets the model up without a compiler.
    brian2.seed(1)
    cells = brian2.NeuronGroup(
        1000,
        "dv/dt = -v / (20*ms) : volt (unless refractory)",
        threshold="v > 20*mV",
        reset="v = 10*mV",
        refractory=2 * ms,
        method="euler",
        name="cells",
    )
    cells.v = "20*mV * rand()"
    synapses = brian2.Synapses(
        cells, cells, on_pre="v += J * (1 - (1 + g) * int(i >= 800))", name="synapses"
    )
    synapses.connect(p=0.1)
    synapses.delay = "(1 + rand()) * ms"
    background = brian2.PoissonInput(cells, "v", 100, 25 * brian2.Hz, 0.5 * mV)
    network = brian2.Network(cells, synapses, background)
    return circuits.from_brian2(network, {"J": 0.5 * mV, "g": 5})


NETWORK = script()


class Balanced(circuits.Circuit):
    g: float = lb.parameter(5.0, "Strength of inhibition, relative to excitation", ge=0)
    dt: float = lb.parameter(0.1, "Time step", unit="ms", gt=0, fit=False)

    def describe(self, seed: int) -> circuits.Network:
        return replace(NETWORK.with_values({"synapses.g": self.g}), dt=self.dt)

    def run(self, trials: lb.Trials, options: lb.RunOptions) -> lb.Output:
        simulator, starts = self.start(options), []
        for duration in trials.numbers("duration"):
            starts.append(simulator.time)
            simulator.run(duration)
        return self.finish(simulator, lb.Output(), np.array(starts))


if __name__ == "__main__":
    trials = pd.DataFrame({"duration": [500, 500]})
    grid = lb.sweep(Balanced(), trials, {"g": [4, 5, 6, 8]}, metrics=["median_rate", "cv2"], seed=1)
    print(grid[["median_rate", "cv2"]].mean("repeat").to_dataframe().round(2))
