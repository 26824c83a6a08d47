"""Does the circuit still work when each cell only excites or only inhibits?"""

import numpy as np

from leakybayes.circuits import Circuit, ExpCircuit, effective_weights
from leakybayes.claims import Claim
from leakybayes.observers import SequenceModel
from leakybayes.validation.report import at_most
from leakybayes.validation.suites.bench import Bench, Need, Topic, claiming, probe
from leakybayes.validation.suites.circuits.sequences.accuracy import follows_formula
from leakybayes.validation.suites.circuits.sequences.cortex import QUESTION
from leakybayes.validation.suites.circuits.sequences.runs import ANY_SPACING, HAS_FORMULA


@probe(
    "Cells with outgoing weights of both signs",
    at_most(0),
    headline=(QUESTION, "cells of both signs"),
)
def mixed_cells(bench: Bench) -> float:
    """In the full weight matrix, every cell is either excitatory or inhibitory."""
    # Count the spiking cells that both excite and inhibit; NaN if none has a weight.
    network = bench.model.describe(bench.options.seed)
    weights = effective_weights(network)
    outgoing = [
        np.hstack(matrices)
        for group in network.spiking_groups
        if (matrices := [w for (source, _), w in weights.items() if source == group.name])
    ]
    mixed = [((rows > 0).any(axis=1) & (rows < 0).any(axis=1)).sum() for rows in outgoing]
    return sum(mixed) if mixed else np.nan


_PREDICTS = Need(lambda bench: isinstance(bench.model, SequenceModel), "It predicts no outcomes.")

TOPIC = Topic(
    "It works under Dale's law",
    Circuit,
    [
        mixed_cells,
        follows_formula.variant("under Dale's law", _PREDICTS, HAS_FORMULA, ANY_SPACING),
    ],
    needs=[claiming(Claim.DALE)],
    built_in=lambda options: [Bench(ExpCircuit(), options)],
)
