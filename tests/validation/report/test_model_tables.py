import numpy as np

from leakybayes.circuits import Circuit, Group, Network, Projection, Signal
from leakybayes.validation.report.model_tables import describe_models


class Hebbian(Circuit):
    size: int = 3

    def describe(self, seed):
        cue = Group(
            "cue", self.size, "dv/dt = (light - v) / (tau*ms) : 1",
            threshold="v > 1", reset="v = 0", values={"tau": np.linspace(5, seed, self.size)},
        )  # fmt: skip
        rule = "dw/dt = v_pre * total / second : 1"
        drive = Projection("drive", "cue", "out", np.ones((self.size, 1)), plasticity=rule)
        total = Signal("total", "cue", synapse=7)
        return Network([cue, Group("out", 1)], [total], [drive], inputs=["light"])

    def run(self, trials, options):
        raise NotImplementedError


def test_tables_come_from_the_network():
    first, second = describe_models([Hebbian(size=4), Hebbian(size=4), Hebbian()], seed=9)
    assert (first.title, second.title) == ("Hebbian(size=4)", "Hebbian()")
    _, populations, links, plasticity, inputs = (t.rows.values.tolist() for t in first.blocks)
    assert populations[0][:2] == ["cue", 4]
    assert "spike if: v > 1" in populations[0][2]
    assert populations[0][3] == "tau = 5 to 9"
    assert [link[:3] for link in links] == [["total", "cue", "drive"], ["drive", "cue", "out"]]
    assert plasticity[0][1] == "dw/dt = v_pre * total / second : 1"
    assert inputs == [["light", "cue"]]
