"""Sparse and block weights, delays and statements, on both engines and against closed forms."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

from leakybayes.circuits import Blocks, Group, Network, Projection, Signal, effective_weights, start
from leakybayes.model import Output

ENGINES = ("fast", "brian2")
RNG = np.random.default_rng(0)
MATRIX, VECTOR = RNG.normal(size=(3, 2)), RNG.normal(size=2)
SPARSE = sparse.coo_array(
    (RNG.normal(size=90), (RNG.integers(30, size=90), RNG.integers(22, size=90))), shape=(30, 22)
)
DELAYS = RNG.integers(5, size=90)
RATES = RNG.random(30)


def filtered_network():
    """Each sender's r is its rate times the steps so far, and it fires in the third step."""
    senders = Group(
        "senders",
        30,
        "dr/dt = rate / ms : 1",
        threshold="r > 2.5 * rate and r < 3.5 * rate",
        values={"rate": RATES},
    )
    links = [
        Projection("blocked", "senders", "readers", Blocks(MATRIX), activity="r", delay=3),
        Projection("diagonal", "senders", "readers", Blocks(VECTOR), activity="r"),
        Projection("graded", "senders", "readers", SPARSE, activity="r", delay=DELAYS),
        Projection("spiked", "senders", "readers", SPARSE, delay=DELAYS),
        Projection("full", "senders", "readers", SPARSE.toarray(), activity="r", delay=2),
    ]
    late = Signal("late", "senders", "r", delay=4, initial=7)
    return Network([senders, Group("readers", 22)], [late], links)


@pytest.mark.parametrize("engine", ENGINES)
def test_filtered_projections_and_signals_deliver_what_was_sent_a_delay_ago(engine):
    simulator = start(filtered_network(), seed=0, engine=engine)
    names = [f"readers.{link.name}" for link in simulator.network.projections]
    steps = np.arange(1, 11)

    def through_sparse(sent):
        sums = np.zeros((10, 22))
        np.add.at(sums.T, SPARSE.col, (SPARSE.data * sent).T)
        return sums

    def sent(delay):
        return np.outer(np.maximum(steps - delay, 0), RATES)

    simulator.run(4)
    simulator.restart()
    got = simulator.run(10, read=[*names, "late"], at=steps)
    ages = steps[:, None] - DELAYS
    expected = {
        "readers.blocked": sent(3) @ np.kron(MATRIX, np.ones((10, 11))),
        "readers.diagonal": sent(0) @ np.kron(np.diag(VECTOR), np.ones((15, 11))),
        "readers.graded": through_sparse(np.maximum(ages, 0) * RATES[SPARSE.row]),
        "readers.spiked": through_sparse(1000 * (ages == 3)),
        "readers.full": sent(2) @ SPARSE.toarray(),
        "late": np.where(steps > 4, sent(4).sum(axis=1), 7),
    }
    for name, values in expected.items():
        np.testing.assert_allclose(got[name], values, atol=1e-10, err_msg=name)

    np.testing.assert_array_equal(simulator["graded.w"], SPARSE.data)
    simulator["blocked.w"] = 0
    simulator.run(1)
    assert not simulator["readers.blocked"].any()
    simulator.restart()
    np.testing.assert_array_equal(simulator["blocked.w"], MATRIX)


def test_a_matrix_too_large_for_the_cache_gives_the_same_sums_at_every_step():
    network, weights = filtered_network(), RNG.normal(size=(1230, 242))
    senders = replace(network.groups[0], size=1230, values={"rate": np.zeros(1230)})
    *others, full = network.projections
    empty = sparse.coo_array(weights.shape)
    links = [replace(link, weights=empty, delay=0) if link.sparse else link for link in others]
    groups = [senders, Group("readers", 242)]
    simulator = start(
        Network(groups, network.signals, [*links, replace(full, weights=weights)]), seed=0
    )
    simulator["senders.r"] = rates = RNG.random(1230)
    sums = simulator.run(4, read=["readers.full"], at=[3, 4])["readers.full"]
    np.testing.assert_allclose(sums[0], rates @ weights, atol=1e-11)
    np.testing.assert_array_equal(*sums)


def spiking_network(seed, size):
    """Refractory cells with kicks, STDP, short-term depression, gap junctions and a slow rule."""
    rng = np.random.default_rng(seed)

    def wiring(scale):
        count = int(rng.integers(6 * size))
        pairs = rng.integers(size, size=(2, count))
        return sparse.coo_array((scale * rng.random(count), pairs), shape=(size, size))

    cells = Group(
        "cells",
        size,
        """dv/dt = (bias + g + gap + slow - w - v) / (10*ms) : 1 (unless refractory)
        dg/dt = -g / (5*ms) : 1
        dw/dt = -w / (30*ms) : 1
        gap : 1
        resource : 1
        excess = v - 0.5 + cue : 1""",
        threshold="v > 1",
        reset="v = 0; w += 0.05 + 0.01*g",
        refractory=float(rng.choice([0, 1, 2.5])),
        values={"bias": rng.uniform(1, 2.5, size), "v": rng.random(size), "resource": 1},
    )
    kicks, learning, slow = wiring(-0.1), wiring(0.3), wiring(0.001)
    links = [
        Projection(
            "kicks",
            "cells",
            "cells",
            kicks,
            on_pre="v_post += w",
            delay=rng.uniform(0, 4, kicks.nnz),
        ),
        Projection(
            "learning",
            "cells",
            "cells",
            learning.tocsc(),
            plasticity="""dearly/dt = -early / (tau_pre*ms) : 1 (event-driven)
            dlate/dt = -late / (20*ms) : 1 (event-driven)""",
            on_pre="""g += w * resource_pre; early += 0.01
            w = clip(w - late, 0, 1); v += 0.001*j/N_post""",
            on_post="late += 0.012; w = clip(w + early * (1 + cue + excess_pre), 0, 1)",
            values={"tau_pre": 15},
            delay=float(rng.choice([0, 1.5])),
        ),
        Projection("use", "cells", "cells", 0.98, on_pre="resource_pre *= w"),
        Projection(
            "junctions",
            "cells",
            "cells",
            wiring(0.1),
            plasticity="""gap_post = w * gain * (v_pre - v_post) : 1 (summed)
            dgain/dt = (1 - gain) / (9*ms) : 1""",
        ),
        Projection(
            "slow",
            "cells",
            "cells",
            slow,
            synapse=8,
            plasticity="dw/dt = 1e-4 * spikes_pre * (v_post - pool) / second : 1",
            delay=1,
        ),
    ]
    pool = Signal("pool", "cells", "(1 + v) * spikes / (100 * N)", synapse=10, delay=2)
    return Network([cells], [pool], links, inputs=["cue"], dt=0.5)


@pytest.mark.parametrize(("seed", "size"), [(1, 37), (2, 70)])
def test_random_networks_with_statements_match_brian2_spike_for_spike(seed, size):
    results = []
    for engine in ENGINES:
        simulator = start(spiking_network(seed, size), seed=0, engine=engine, record=["spikes"])
        simulator["cue"] = 0.3
        simulator.run(60)
        simulator.recording.write(output := Output())
        results.append(output.arrays | {name: simulator[name] for name in simulator.shapes})
    fast, brian = results
    assert fast.keys() == brian.keys()
    assert fast["spike_time"].size > 2 * size
    np.testing.assert_array_equal(fast.pop("neuron_group"), brian["neuron_group"])
    for name, values in fast.items():
        np.testing.assert_allclose(values, brian[name], rtol=1e-9, atol=1e-12, err_msg=name)


def test_effective_weights_of_sparse_block_and_kicking_synapses():
    senders = Group("senders", 30, threshold="False")
    readers = Group("readers", 22, "g : 1\ncurrent = 2 * link : 1", threshold="g > 1")

    def weights(link):
        return effective_weights(Network([senders, readers], [], [link]))["senders", "readers"]

    link = Projection("link", "senders", "readers", SPARSE)
    np.testing.assert_allclose(weights(link), 2 * SPARSE.toarray())
    blocks = replace(link, weights=Blocks(MATRIX))
    np.testing.assert_allclose(weights(blocks), 2 * np.kron(MATRIX, np.ones((10, 11))))
    kicks = replace(link, on_pre="g_post -= scale * w", values={"scale": 3})
    np.testing.assert_allclose(weights(kicks), -3 * SPARSE.toarray())
