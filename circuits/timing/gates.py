"""Gates: cells that a cue switches on for the rest of the trial, and that let the others act.

Reads `ready_cue`, `set_cue`, `resting` and the count of each leg of the ramp. Gives `started`,
a signal that opens each leg (the first is `producing`), `go`, and for the record, `ramp`.
"""

import numpy as np

from leakybayes.circuits.network import Group, Signal
from leakybayes.circuits.timing.slow_cells import AUTAPSE, slow_cells
from leakybayes.circuits.timing.stage import Stage

#: The ramp runs in this many legs, one after another.
LEGS = 4
#: Cells for each gate. Any one of them is enough.
COPIES = 5

_OPENERS = ["producing", *(f"open{leg}" for leg in range(1, LEGS))]
#: 1 from the start of each leg until Go, and otherwise 0.
OPENED = [f"clip({name}, 0, 1)" for name in _OPENERS]
STARTED, PRODUCING = "clip(started, 0, 1)", OPENED[0]
MEASURING = f"({STARTED} - {PRODUCING})"


def spiking_gates(quorum: int) -> Stage:
    """A gate for Ready, one for Set, and one that fires when `quorum` cells of each leg are on.

    The first spike of the last gate is Go.
    """
    names = ["started", *_OPENERS, "go"]
    full = [f"clip(leg{leg} - quorum + 1, 0, 1)" for leg in range(LEGS)]
    causes = dict(zip(names, ["ready_cue", "set_cue", *full], strict=True))
    roles = np.repeat(names, COPIES)
    cells = slow_cells(
        "gates",
        len(roles),
        AUTAPSE,
        {"quorum": quorum} | {f"for_{name}": 1.0 * (roles == name) for name in names},
        kick=" + ".join(f"for_{name} * {cause}" for name, cause in causes.items()),
    )
    signals = [Signal(name, "gates", f"(1 - resting) * for_{name} * on") for name in names]
    done = (
        f"for_{name} * clip(on + leg{leg} / quorum, 0, 1)" for leg, name in enumerate(names[2:])
    )
    ramp = Signal("ramp", "gates", f"(1 - resting) * ({' + '.join(done)}) / {LEGS * COPIES}")
    return Stage("gates", [cells], [*signals, ramp])


def rate_gate() -> Stage:
    """One unit that is on from Ready to Set. The rate level's ramp has a gate of its own."""
    unit = Group("clock", 1, "on : 1", each_step="on = clip(on + ready_cue - set_cue, 0, 1)")
    return Stage("gates", [unit], [Signal("measuring", "clock", "on")])
