"""The EXP circuit against other simulators.

Each peer runs the same cells and weights, at dt = 1 ms with a trial a second, and a sweep over
gains as one batch. It takes our short cuts: all circuits of a sweep share their cells and one
stream of noise, recurrence is factored, and noisy cells are float32 (noise-free ones float64). Rate
circuits rest between outcomes, so BrainPy runs them both ways, in float32 where we use float64.

Our time is a whole `simulate` or `sweep` call with a new seed, set-up and metrics included. A
peer's is its simulation loop alone, on the first trials, scaled to all of them. "AVX2" rows have
AVX-512 switched off on both sides. The note gives the RMSE to EXP, ours and then the worst peer's,
and a sweep's speed against a loop of `simulate`.
"""

from collections.abc import Iterator

import numpy as np

import leakybayes as lb
from benchmarks.harness import Row, Timing
from benchmarks.peers import comparing
from benchmarks.peers.comparing import PEERS, Swept, compare, without_avx512
from benchmarks.peers.process import run_peer
from examples.own_circuit import AdaptingCircuit
from leakybayes.circuits import ExpCircuit
from leakybayes.trials import DEFAULT_ONSET_SPACING

NOISY, QUIET, RATE = ExpCircuit(), ExpCircuit(noise=0), ExpCircuit(level="rate")
COMPILED, BRAINPY = ["Brian2 standalone", "BrainPy"], ["BrainPy"]
#: As many as a sweep draws by default.
TRIALS = 500


def gains(recurrent: int, inputs: int) -> Swept:
    return {
        "recurrent_gain": np.linspace(0.3, 0.65, recurrent).tolist(),
        "input_gain": np.linspace(0.1, 0.31, inputs).tolist(),
    }


def rows(long: bool) -> Iterator[Row]:
    grid = gains(8, 8)
    yield compare("One circuit", NOISY, {}, TRIALS, list(PEERS))
    yield compare("One large circuit", NOISY.replace(neurons=20_000), {}, 50, BRAINPY)
    yield compare("Sweep", NOISY, grid, TRIALS, list(PEERS))
    yield compare("Sweep", NOISY, gains(5, 1), TRIALS, COMPILED if long else BRAINPY)
    yield compare("Sweep", NOISY, gains(37, 1), TRIALS, BRAINPY)
    yield compare("Sweep", NOISY.replace(neurons=200), grid, TRIALS, BRAINPY)
    yield compare("Sweep", NOISY.replace(neurons=5000), grid, 50, BRAINPY)
    yield compare("Sweep, examples/own_circuit.py", AdaptingCircuit(), grid, TRIALS, BRAINPY)
    yield compare("Sweep, no noise", QUIET, grid, 50, BRAINPY)
    yield compare_rates("One rate circuit", {}, 5000)
    yield compare_rates("Sweep of rate circuits", gains(100, 100), TRIALS)
    if comparing.has_avx512():
        yield without_avx512(compare, "Sweep, AVX2", NOISY, grid, TRIALS, COMPILED)
        yield without_avx512(compare, "Sweep, no noise, AVX2", QUIET, grid, 50, BRAINPY)
        yield without_avx512(compare_rates, "Sweep of rate circuits, AVX2", gains(100, 100), TRIALS)


def compare_rates(case: str, swept: Swept, n_trials: int) -> Row:
    """Time rate circuits, and check that BrainPy's follow EXP."""
    ours, circuits = comparing.time_ours(RATE, swept, n_trials), comparing.variants(RATE, swept)
    trials, weights = comparing.TASK.sample(n_trials, seed=1), [c.gain_weights() for c in circuits]
    wanted = lb.simulate(circuits[-1].formula(), trials).prediction[:, 1].values - 0.5
    job = {
        "leak": [each["leak_weight"] for each in weights],
        "news": [each["input_weight"] for each in weights],
        "outcomes": trials.outcome.values,
        "steps": round(RATE.window / RATE.dt),
        "windows": round(DEFAULT_ONSET_SPACING / RATE.window),
    }
    peers = {}
    for name, skips in (("BrainPy, every step", False), ("BrainPy, resting", True)):
        timing = run_peer("circuit_brainpy:rate", job | {"skips": skips})
        if not np.allclose(timing.result[:, -1], wanted, atol=1e-4):
            raise RuntimeError(f"{case}: {name} does not follow EXP")
        peers[name] = Timing(timing.seconds)
    return Row(case, f"{len(circuits):,} × " * bool(swept) + f"{n_trials:,} trials", ours, peers)
