import numpy as np
import pytest
from scipy import sparse

from leakybayes.circuits import Blocks, Group, Network, Projection, Signal, pulses, start
from leakybayes.circuits.manipulations import Manipulable
from leakybayes.errors import ParameterError

CELL = "dv/dt = (current - v) / (10*ms) : 1"


class Chain(Manipulable):
    """Senders that fire steadily, and receivers whose current is the senders' mean rate."""

    size: int = 200
    stage: str = ""
    tuned_weights = ("weight",)

    def intact(self, seed):
        def cells(name, current, **values):
            equations = f"{CELL}\ncurrent = {current} : 1"
            return Group(
                name, self.size, equations, threshold="v > 1", reset="v = 0", values=values
            )

        groups = [cells("senders", "2"), cells("receivers", "weight * sent", weight=0.003)]
        return Network(groups, [Signal("sent", "senders", "spikes / N", synapse=20)])

    def exposed(self, network):
        return [self.stage] if self.stage else super().exposed(network)

    def run(self, trials, options):
        raise NotImplementedError


def received(circuit, strike=False, **inputs):
    simulator = start(circuit.describe(1), seed=1)
    if strike:
        circuit.damage(1).strike(simulator)
    times = np.arange(300, 1000)
    potentials = simulator.run(1000, inputs, read=["receivers.v"], at=times)["receivers.v"]
    return potentials.mean(axis=0)


def test_lesion_and_mistuning_scale_what_is_received():
    whole = received(Chain())
    assert received(Chain(lesion=0.25)) == pytest.approx(0.75 * whole)
    assert received(Chain(mistuning=-0.1)) == pytest.approx(0.9 * whole)
    assert received(Chain(), silence=pulses(0, 1000)).max() == 0


def test_late_damage_waits_and_is_then_the_same():
    harm = {"lesion": 0.25, "mistuning": 0.1, "jitter": 0.2}
    assert received(Chain(**harm, damage_at=5)) == pytest.approx(received(Chain()))
    assert received(Chain(**harm, damage_at=5), strike=True) == pytest.approx(
        received(Chain(**harm))
    )


def test_jitter_is_independent_at_each_synapse():
    ratio = received(Chain(jitter=0.2)) / received(Chain())
    assert ratio.std() == pytest.approx(0.2 / np.sqrt(200), rel=0.15)
    assert ratio.mean() == pytest.approx(1, abs=0.004)
    with pytest.raises(ParameterError, match="fewer neurons"):
        Chain(size=10_000, jitter=0.1).describe(1)


@pytest.mark.parametrize(
    "weights", [Blocks(np.ones(2)), sparse.eye(200, format="csr"), np.ones((200, 200)), 1.0]
)
def test_jitter_reaches_every_kind_of_projection(weights):
    class Projecting(Chain):
        def intact(self, seed):
            return Network(
                super().intact(seed).groups,
                [],
                [Projection("sent", "senders", "receivers", weights)],
            )

    before, after = Projecting(jitter=0.1, damage_at=1).damage(1)["sent.w"]
    ratio = after[before != 0] / before[before != 0]
    assert set(before.ravel()) <= {0, 1}
    assert ratio.std() == pytest.approx(0.1, rel=0.2)


def test_delay_holds_back_what_the_exposed_cells_send():
    assert Chain(delay=2).describe(1).signals[0].delay == 2
    assert Chain(delay=2, stage="receivers").describe(1).signals[0].delay == 0


def test_only_exposed_groups_are_touched():
    network = Chain(lesion=0.5, mistuning=0.5, stage="senders").describe(1)
    assert network.group("senders").values["alive"].sum() == 100
    assert network.group("receivers").values["weight"] == 0.003
    silenced = received(Chain(stage="receivers"), silence=pulses(0, 1000))
    assert silenced == pytest.approx(received(Chain()))
    assert (network.group("receivers").values["alive"] > 1).all()
