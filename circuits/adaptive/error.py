"""The cells that carry the prediction error x − P, as the signals ``surprise``."""

from collections.abc import Mapping, Sequence

from leakybayes.circuits.memory.block import Part, used
from leakybayes.circuits.memory.pools import Pool
from leakybayes.circuits.network import Group, Signal, Values

ERROR = "error"
#: Of the synapses onto the error cells and from them, in ms.
ERROR_SYNAPSE = 5.0
#: An error pool's activity is 1 plus this times the error.
ERROR_SCALE = 0.7


def rate_units(errors: Mapping[int, str], channels: Mapping[str, int], values: Values) -> Part:
    """Return one unit for each channel, given each category's error as an expression."""
    part = Part([], [])
    for suffix, k in channels.items():
        equations = f"u = {errors[k]} : 1"
        part.groups.append(Group(ERROR + suffix, 1, equations, values=used(values, equations)))
        part.signals.append(Signal(f"surprise{suffix}", ERROR + suffix, "u"))
    return part


def spiking_pools(
    errors: Mapping[int, str],
    channels: Mapping[str, int],
    values: Values,
    pools: Sequence[Pool],
    feedback: float,
) -> Part:
    """Return one pool for each category.

    Each inhibits itself with the weight `feedback`, and its input is 1 + `feedback` times as
    strong. So its spike count follows the error closely, and lost cells are made up for.
    """
    synapses = f"{ERROR}_synapses"
    part = Part([Group(synapses, 1, values=used(values, *errors.values()))], [])
    for k, pool in enumerate(pools):
        arriving, sent = f"{ERROR}_input{k}", f"{pool.name}_fast"
        drive = f"(feedback + 1) * (1 + {ERROR_SCALE} * {arriving}) - feedback * {sent}"
        part.groups.append(pool.group(drive, {"feedback": feedback}))
        part.signals.append(Signal(arriving, synapses, errors[k], synapse=ERROR_SYNAPSE))
        part.signals.append(
            Signal(sent, pool.name, pool.activity, synapse=ERROR_SYNAPSE, initial=1.0)
        )
    mean = f"({' + '.join(f'{pool.name}_fast' for pool in pools)}) / {len(pools)}"
    for suffix, k in channels.items():
        excess = f"({pools[k].name}_fast - {mean}) / {ERROR_SCALE}"
        part.signals.append(Signal(f"surprise{suffix}", synapses, excess))
    return part
