import numpy as np

from leakybayes.circuits import Group, Network, Signal, start
from leakybayes.circuits.engines.fast.source import kernel_source


def network(drives):
    equations = "dv/dt = (drive - v) / (10*ms) : 1"
    groups = [
        Group(
            f"cells{k}",
            drive.size,
            equations,
            threshold="v > 1",
            reset="v = 0",
            values={"drive": drive},
        )
        for k, drive in enumerate(drives)
    ]
    return Network(groups, [Signal(f"rate{k}", g.name, synapse=20) for k, g in enumerate(groups)])


def test_groups_that_share_a_compiled_loop_run_as_they_do_alone():
    drives = [np.linspace(1, 2 + size / 10, size) for size in (5, 16, 27)]
    assert kernel_source(network(drives)).count(" in range(") == 1
    together = start(network(drives), seed=1)
    together.run(200)
    for k, drive in enumerate(drives):
        alone = start(network([drive]), seed=1)
        alone.run(200)
        assert together[f"rate{k}"] == alone["rate0"] > 0
        np.testing.assert_array_equal(together[f"cells{k}.v"], alone["cells0.v"])
