"""The leaky integrate-and-fire cell that holds one bit, by firing slowly or not at all."""

from dataclasses import replace

from leakybayes.circuits.network import Group, Values
from leakybayes.circuits.populations.neuron import lif

MEMBRANE_TIME = 10.0
#: With this refractory period (ms), a cell that is on fires at about 24 Hz.
REFRACTORY = 40.0
#: An input that makes the cell fire as fast as it can, in units of the threshold.
STRONG = 6.0
#: The input of a cell that keeps itself on.
AUTAPSE = f"{STRONG} * on"
#: The potential after a step in which a strong synapse released with the chance ``kick``. Assign it
#: through a temporary: Brian2's NumPy target fails if a cell's own input is the same for all cells.
KICKED = "v + 2 * int(rand() < kick)"
#: Between trials, this long (ms) switches every cell off: 92 ms, and time for the rest to settle.
LEAST_PAUSE = 150.0

# Each spike refills a synaptic trace. The synapse saturates, so its output is 1 from the first
# spike until 51 ms after the last, whatever the rate, and is 0 after 92 ms.
_SYNAPSE = "ds/dt = -s / (100*ms) : 1\non = clip(5*s - 2, 0, 1) : 1"


def slow_cells(
    name: str,
    size: int,
    current: str,
    values: Values,
    *,
    noise: float = 0.0,
    free: str = "1 - resting",
    kick: str | None = None,
) -> Group:
    """Return a group of cells whose synaptic output is ``on``.

    Shunting inhibition holds a cell at rest wherever `free` is 0. `kick` is the chance, in this
    step, that a synapse strong enough to make the cell fire releases its transmitter.
    """
    cell = lif(noise, MEMBRANE_TIME)
    equations = [cell.equations, _SYNAPSE, f"free = {free} : 1"]
    cell = replace(
        cell,
        equations="\n".join([*equations, f"kick = {kick} : 1"] if kick else equations),
        each_step=f"moved = free * ({KICKED if kick else 'v'})\nv = moved",
        reset="v = 0\ns = 1",
        refractory=REFRACTORY,
    )
    return cell.group(name, size, current, values)
