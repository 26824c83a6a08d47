import numpy as np
import pytest
from scipy.optimize import nnls

from leakybayes.circuits import Network, Neuron, Population, Signal, start
from leakybayes.circuits.populations.neuron import lif
from leakybayes.circuits.populations.population import POINTS, _non_negative_ridge
from leakybayes.circuits.populations.response import response_of
from leakybayes.errors import ParameterError


def test_measured_rates_match_the_discrete_cells_period():
    response = response_of(lif(noise=0), 1.0)
    firing = response.currents > 1
    climb = np.floor(np.log(1 - 1 / response.currents[firing]) / np.log(1 - 1 / 20)) + 1
    # One frozen step follows each spike.
    np.testing.assert_allclose(response.rates[firing], 1000 / (climb + 1), atol=0.17)
    assert not response.rates[~firing].any()


@pytest.mark.parametrize("function", [lambda x: x, lambda x: x**2])
def test_decoders_read_a_function_back_between_the_fitted_points(function):
    population = Population.draw(lif(0.1), 1.0, 400, np.random.default_rng(0))
    x = np.linspace(-0.9, 0.9, 77)
    decoded = population.rates(x) @ population.decoders(function)
    np.testing.assert_allclose(decoded, function(x), atol=0.003)


@pytest.mark.parametrize("size", [4, 40, 150])
def test_non_negative_weights_are_the_constrained_optimum(size):
    population = Population.draw(lif(0.1), 1.0, size, np.random.default_rng(size), signs=(1,))
    design, wanted = population.rates() / 10, POINTS + 1
    expected, _ = nnls(np.vstack([design, np.eye(size)]), np.r_[wanted, np.zeros(size)])
    np.testing.assert_allclose(_non_negative_ridge(design, wanted), expected, atol=1e-9)


def test_a_cell_that_cannot_reach_the_peak_rates_is_refused():
    slow = Neuron(lif(0).equations, values=lif(0).values, refractory=50)
    with pytest.raises(ParameterError, match="peak rates"):
        Population.draw(slow, 1.0, 10, np.random.default_rng(0))


@pytest.mark.parametrize("size", [300, 1600])
def test_decoders_read_several_functions_of_a_vector(size):
    population = Population.draw(lif(0.1), 1.0, size, np.random.default_rng(0), dimensions=3)

    def function(x):
        return np.column_stack([x[:, 0] * x[:, 2], x[:, 1]])

    x = np.random.default_rng(1).uniform(-0.5, 0.5, (50, 3))
    decoded = population.rates(x) @ population.decoders(function)
    np.testing.assert_allclose(decoded, function(x), atol=0.02)


def test_simulated_cells_multiply_two_numbers():
    population = Population.draw(lif(0.1), 1.0, 400, np.random.default_rng(0), dimensions=2)
    decoder = population.decoders(lambda x: x[:, 0] * x[:, 1])
    cells = population.group("cells", ["a", "b"], values={"decoder": decoder, "a": 0.5, "b": -0.6})
    product = Signal("product", "cells", "decoder * spikes", synapse=200)
    simulator = start(Network([cells], [product]), seed=1)
    simulator.run(2000)
    assert simulator["product"] == pytest.approx(-0.3, abs=0.015)


def test_each_column_of_non_negative_weights_is_solved_apart():
    population = Population.draw(lif(0.1), 1.0, 40, np.random.default_rng(0))
    both = population.decoders(lambda x: np.column_stack([1 + x, x**2]), non_negative=True)
    np.testing.assert_allclose(both[:, 1], population.decoders(np.square, non_negative=True))


def test_the_wrong_number_of_dimensions_is_named():
    rng = np.random.default_rng(0)
    population = Population.draw(lif(0.1), 1.0, 10, rng, dimensions=3)
    with pytest.raises(ParameterError, match="3 expressions"):
        population.group("cells", "x")
    with pytest.raises(ParameterError, match="3 numbers for each point"):
        population.rates(np.zeros((5, 2)))
    with pytest.raises(ParameterError, match="for each of the 1,500 points"):
        population.decoders(lambda x: x[0] * x[1])
    with pytest.raises(ParameterError, match="dimensions"):
        Population.draw(lif(0.1), 1.0, 10, rng, dimensions=0)
