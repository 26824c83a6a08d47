"""One channel of the EXP circuit in spiking cells.

Memory cells decode u into the synaptic signal ``held``, and error cells decode target − u into
``update``. Both kinds receive ``held + update``, which is u.

Under Dale's law each weight e·d gains |e|·|d|, which makes it excitatory, and interneurons take the
added drive away again (Parisien, Anderson & Eliasmith 2008).
"""

import math
from typing import NamedTuple

import numpy as np

from leakybayes.circuits.network import Group, Signal
from leakybayes.circuits.sequences.cells import Cells, gross_at, interneurons, principal_cells
from leakybayes.circuits.sequences.integrator import (
    REACH,
    Channel,
    Integrator,
    clock_drive,
)

#: A current that shuts any cell off.
INHIBITION = 100.0
#: From principal cells to interneurons, in ms.
FAST_SYNAPSE = 3.0


class ErrorDrive(NamedTuple):
    """How strongly the error cells, and their interneurons, act."""

    #: k·w.
    pull: float = 0.0
    inhibition_boost: float = 1.0


class _Stage(NamedTuple):
    """A principal population: it encodes ``offset + slope * u``, and its output is `signal`."""

    role: str
    signal: str
    offset: str
    slope: float
    blocked_by: str
    #: Multiplies its decoders.
    gain: float
    #: The value it encodes at the start; None if it starts inhibited.
    first_value: float | None


def spiking_channel(suffix: str, wanted: Integrator, cells: Cells, drive: ErrorDrive) -> Channel:
    """Return the populations and synapses that realise the wanted dynamics."""
    # A filter that keeps the share `decay` in each step lasts 1/(1 - decay) steps.
    steps = -1 / math.expm1(-wanted.dt / wanted.synapse)
    held, update, first = f"held{suffix}", f"update{suffix}", wanted.reach * wanted.start
    recurrent = (1 + wanted.mistuning) * (1 - steps * wanted.clock_leak)
    stages = [_Stage("memory", held, "", 1.0, "silence", recurrent, first)]
    channel = Channel([], [])
    if wanted.gated:
        gain = 2 * REACH * steps * drive.pull / wanted.window_steps
        target, closed = f"target{suffix} / 2 + ", "(silence + 1 - gate)"
        stages.append(_Stage("error", update, target, -1 / (2 * REACH), closed, gain, None))
    else:
        outside, values = clock_drive(suffix, wanted, steps)
        source, activity = f"stimulus{suffix}", f"(1 - silence) * ({outside})"
        channel.groups.append(Group(source, 1, values=values))
        channel.signals.append(Signal(update, source, activity, synapse=wanted.synapse))

    imbalance = " + ".join(f"{s.signal}_excitation - {s.signal}_inhibition" for s in stages)
    for stage in stages:
        name = stage.role + suffix
        population, decoder = principal_cells(cells, stage.role)
        extra = f"- inhibition * {stage.blocked_by}"
        values = {"decoder": stage.gain * decoder, "slope": stage.slope, "inhibition": INHIBITION}
        if cells.dale:
            extra += f" + common * ({imbalance})"
            values["common"] = np.abs(population.encoder * stage.slope)
        encoded = f"{stage.offset}slope * ({held} + {update})"
        channel.groups.append(population.group(name, encoded, extra=extra, values=values))
        initial = stage.first_value or 0.0
        channel.signals.append(
            Signal(stage.signal, name, "decoder * spikes", synapse=wanted.synapse, initial=initial)
        )
        if cells.dale:
            boost = drive.inhibition_boost if stage.role == "error" else 1.0
            _add_interneurons(channel, name, stage, cells, wanted.synapse, boost)
    return channel


def _add_interneurons(
    channel: Channel, source: str, stage: _Stage, cells: Cells, synapse: float, boost: float
) -> None:
    partners = interneurons(cells, stage.role)
    population, decoder = partners.tuned
    name, drive, strength = f"{source}_interneurons", f"{stage.signal}_drive", abs(stage.gain)
    values = {
        "decoder": boost * strength * decoder,
        "slope": 2 / (strength * partners.limit) if strength else 0.0,
        "inhibition": INHIBITION,
    }
    # While their principal cells are blocked, they rest a little below threshold.
    encoded = f"slope * {drive} - 1 - {stage.blocked_by} / 2"
    channel.groups.append(
        population.group(name, encoded, extra="- inhibition * silence", values=values)
    )
    first = 0.0 if stage.first_value is None else strength * gross_at(partners, stage.first_value)
    for signal, cells_name, lasts in (
        (drive, source, FAST_SYNAPSE),
        (f"{stage.signal}_excitation", source, synapse),
        (f"{stage.signal}_inhibition", name, synapse),
    ):
        channel.signals.append(
            Signal(signal, cells_name, "abs(decoder) * spikes", synapse=lasts, initial=first)
        )
