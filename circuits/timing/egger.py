"""The circuit of Egger, Le & Jazayeri 2020, written as anyone's own circuit would be."""

from typing import ClassVar

import numpy as np

from leakybayes.circuits import Circuit, Group, Network, Signal, pulses
from leakybayes.model import Output, RunOptions
from leakybayes.parameters import Search, parameter
from leakybayes.trials import Trials

SETTLING_TIME = 750.0
LONGEST_INTERVAL = 30_000.0

# The published figures come from updating these in turn, each with the newest value of the last.
STEP = """
flash = 50 * (ready_cue + set_cue)
leak = dt / (tau*ms)
tonic += set_cue * leak * gain * (y - level)
u += leak * (1 / (1 + exp(6*v - 6*tonic + flash + noise*randn())) - u)
v += leak * (1 / (1 + exp(6*u - 6*tonic - flash + noise*randn())) - v)
y += leak * (u - v + noise*randn() - y)
since_set += set_cue + int(since_set > 0)
"""


class EggerCircuit(Circuit):
    """Two rate units that inhibit each other and drift apart at a speed set by a tonic input I.

    τ·u′ = −u + S(6I − 6v − P + ξ), τ·v′ = −v + S(6I − 6u + P + ξ), τ·y′ = −y + u − v + ξ, with
    S logistic and τ = 100 ms. Each flash P resets u and v. At Set, I moves by 0.1·K·(y − 0.7), and
    Go is y > 0.7. Responses regress to the mean, but their variability is not scalar, and the
    prior is fixed by the first value of I. Outputs `response` (ms; NaN where `missed`).

    >>> import leakybayes as lb, pandas as pd
    >>> trials = pd.DataFrame({"stimulus": [600, 1000]})
    >>> lb.simulate(EggerCircuit(noise=0), trials).response.values
    array([680., 960.])
    """

    noise: float = parameter(
        0.01,
        "σ, the SD of each ξ, drawn afresh at each step",
        ge=0,
        le=1,
        fit=Search(low=0.001, high=0.5, starts=(0.01, 0.03), scale="log", by_default=True),
    )
    gain: float = parameter(
        5.0,
        "K, how far an error at Set moves the tonic input",
        ge=0,
        fit=Search(high=18.0, starts=(3.0, 6.0), by_default=True),
        synaptic=True,
    )
    tonic: float = parameter(
        0.78,
        "I₀, the tonic input at the start of each trial",
        gt=0,
        fit=Search(low=0.72, high=0.81, starts=(0.76, 0.78), by_default=True),
    )
    deadline: float = parameter(
        5000.0, "A trial with no Go by then is missed", unit="ms", gt=0, le=120_000, fit=Search()
    )
    dt: float = parameter(
        10.0, "Time step, which is part of the model", unit="ms", ge=10, le=10, fit=False
    )

    shifts_responses: ClassVar = True

    def describe(self, seed: int = 0) -> Network:
        units = Group(
            "units",
            1,
            "u : 1\nv : 1\ny : 1\ntonic : 1\nsince_set : 1",
            values={"u": 0.7, "v": 0.2, "y": 0.5, "tau": 100, "level": 0.7}
            | {"tonic": self.tonic, "gain": self.gain, "noise": self.noise},
            each_step=STEP,
        )
        # The reset takes ten steps after Set's own to bring y down, and they do not count.
        go = Signal("go", "units", "int(y > level) * int(since_set > 11)")
        return Network(
            [units],
            [Signal("ramp", "units", "y"), go],
            inputs=["ready_cue", "set_cue"],
            response="go",
            dt=self.dt,
        )

    def run(self, trials: Trials, options: RunOptions) -> Output:
        intervals = trials.numbers("stimulus")
        allowed = (self.dt <= intervals) & (intervals <= LONGEST_INTERVAL)
        trials.require(
            allowed, "stimulus", f"an interval of {self.dt:g} to {LONGEST_INTERVAL:,g} ms"
        )
        simulator = self.start(options)
        ready_times, responses = np.empty(len(trials)), np.full(len(trials), np.nan)
        for row, interval in enumerate(intervals):
            simulator.restart()
            simulator.reseed(row)
            # Each flash is a step of its own, outside the intervals that it bounds.
            set_time = SETTLING_TIME + self.dt * (1 + round(interval / self.dt))
            cues = {
                "ready_cue": pulses(SETTLING_TIME, self.dt),
                "set_cue": pulses(set_time, self.dt),
            }
            began, origin = simulator.time, set_time + 2 * self.dt
            simulator.run(origin + self.deadline, cues, until_response=True)
            ready_times[row] = began + SETTLING_TIME
            if simulator["go"] > 0:
                responses[row] = simulator.time - began - origin
            options.advance(1)
        output = Output(attrs={"missed": int(np.isnan(responses).sum())})
        output.add("response", responses, unit="ms").add("missed", np.isnan(responses))
        set_times = ready_times + self.dt * (1 + np.rint(intervals / self.dt))
        output.add_events(ready=ready_times, set=set_times, go=set_times + self.dt + responses)
        return self.finish(simulator, output, ready_times)
