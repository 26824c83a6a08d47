import numpy as np
import pytest

from leakybayes.validation.activity import Spikes


@pytest.fixture(scope="session")
def poisson():
    """Make Poisson spikes from ``rates[trial, neuron, epoch]`` (Hz), with epochs of 500 ms."""

    def make(rates, **rest):
        random = np.random.default_rng(1)
        counts = random.poisson(rates / 2)
        trial, neuron, epoch = (
            index.repeat(counts.ravel()) for index in np.indices(counts.shape).reshape(3, -1)
        )
        time = 500 * (epoch + random.random(epoch.size))
        events = {"start": np.zeros(len(rates)), "end": 500 * rates.shape[2]}
        return Spikes(time, neuron, events, trial=trial, groups=["cells"] * rates.shape[1], **rest)

    return make
