"""Does the circuit still work when each cell only excites or only inhibits?"""

import numpy as np

from leakybayes.circuits import ExpCircuit, Network, effective_weights
from leakybayes.validation.report import Check, Section, at_most
from leakybayes.validation.suites.circuits.runs import IRREGULAR, Runs, has_clock
from leakybayes.validation.suites.contract import SuiteOptions

TITLE = "It works under Dale's law"
TRIALS = 80

SIGNS = Check(
    "Cells with outgoing weights of both signs",
    at_most(0),
    "In the full weight matrix, every cell is either excitatory or inhibitory.",
)
ERROR = Check(
    "Dale circuit: RMSE to EXP",
    at_most(0.015),
    "Excitatory pools and interneurons together follow the EXP formula.",
)


def part(options: SuiteOptions) -> list[Section]:
    model = ExpCircuit(dale=True) if options.model is None else options.model
    if not isinstance(model, ExpCircuit) or not model.dale:
        reason = "The model is not an ExpCircuit with dale=True."
        return [Section(TITLE, checks=[SIGNS.skip(reason), ERROR.skip(reason)])]
    checks = [
        SIGNS.score(mixed_cells(model.describe(options.seed))),
        Runs(model, options, TRIALS, None if has_clock(model) else IRREGULAR).follows_exp(ERROR),
    ]
    return [Section(TITLE, checks=checks, models=[model])]


def mixed_cells(network: Network) -> float:
    """Count the spiking cells that both excite and inhibit; NaN if none has a weight."""
    weights = effective_weights(network)
    outgoing = [
        np.hstack(matrices)
        for group in network.spiking_groups
        if (matrices := [w for (source, _), w in weights.items() if source == group.name])
    ]
    mixed = [((rows > 0).any(axis=1) & (rows < 0).any(axis=1)).sum() for rows in outgoing]
    return sum(mixed) if mixed else np.nan
