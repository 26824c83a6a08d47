import numpy as np
from scipy import sparse

from leakybayes.circuits import Blocks, Circuit, Group, Network, PoissonInput, Projection, Signal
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


class Sparse(Hebbian):
    def describe(self, seed):
        drive = PoissonInput("v", 20, 0.1, sources=1000)
        cells = Group("cells", 4, "v : 1", threshold="v > 1", poisson=[drive])
        weights = sparse.csr_array(np.diag([2.0, 3.0, 4.0], 1))
        links = [
            Projection("kicks", "cells", "cells", weights, on_pre="v += w", delay=[1, 2, 3]),
            Projection("pooled", "cells", "cells", Blocks([1, 5]), delay=2),
        ]
        return Network([cells], [], links)


def test_tables_show_sparse_and_block_weights_delays_and_drive():
    (section,) = describe_models([Sparse()], seed=0)
    _, (cells,), (pooled,), (kicks,) = (table.rows.values.tolist() for table in section.blocks)
    assert "Poisson input, 1,000 × 20 Hz: v += count * (0.1)" in cells[2]
    assert pooled[3:5] == ["By blocks, 2 to 2, 1 to 5", "spikes, 2 ms earlier"]
    assert kicks[3:] == ["3 synapses, 2 to 4", "on arrival: v += w", "1 to 3"]
