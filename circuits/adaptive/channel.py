"""The cells of one category: its stores and its error cells, as rate units or spiking populations.

A store's cells encode u = rest + unit·z/range. Their recurrent weight is 1, but for the ``leak``
that lowers it while the store is updated. The error cells encode x − P.
"""

import functools
import math
from dataclasses import dataclass, replace

from leakybayes.circuits.adaptive.rules import MEMORY, Store
from leakybayes.circuits.network import Group, Signal, names_in
from leakybayes.circuits.populations.population import Population
from leakybayes.circuits.sequences.cells import Cells, Tuned
from leakybayes.circuits.sequences.integrator import REACH, Channel
from leakybayes.circuits.sequences.spiking import INHIBITION
from leakybayes.seeds import random_stream

#: From the error cells to the plastic synapse, in ms.
ERROR_SYNAPSE = 5.0
#: In Hz. They keep the mean rate under 40 Hz even when every store is at the end of its range.
PEAK_RATES = (70.0, 140.0)


@dataclass(frozen=True)
class Wiring:
    """One channel's part of the network. Times are in ms."""

    suffix: str
    stores: tuple[Store, ...]
    #: P₀ of this channel's category.
    prior: float
    synapse: float
    dt: float
    #: None for rate units.
    cells: Cells | None

    def inputs_to(self, store: Store) -> list[str]:
        """Return the signals whose sum is a store's u."""
        spiking = ("held", "shown", "relayed") if store.relayed else ("held", "shown")
        return [
            f"{store.name}_{part}{self.suffix}" for part in (spiking if self.cells else ["held"])
        ]

    def build(self) -> Channel:
        channel = self._readouts()
        if self.cells:
            self._add_spiking_cells(channel, self.cells)
        else:
            self._add_rate_units(channel)
        groups = [self._with_constants(group, channel.signals) for group in channel.groups]
        return Channel(groups, channel.signals)

    @property
    def _port(self) -> str:
        """The stateless group where the outcome enters and the stores' outputs are scaled."""
        return f"port{self.suffix}"

    @property
    def _error(self) -> str:
        return f"target{self.suffix} - predicted{self.suffix}"

    @property
    def _constants(self) -> dict[str, float]:
        # A filter that keeps the share `decay` in each step lasts 1/(1 - decay) steps.
        constants = {"prior": self.prior, "steps": -1 / math.expm1(-self.dt / self.synapse)}
        for store in self.stores:
            # z/range lies where x − P₀ does, unless a gain can be negative and mirror it.
            low = -max(self.prior, 1 - self.prior) if store.relayed else -self.prior
            high = -low if store.relayed else 1 - self.prior
            unit = constants[f"{store.name}_unit"] = 2 * REACH / (high - low)
            constants[f"{store.name}_rest"] = REACH - unit * high
        return constants

    def _with_constants(self, group: Group, signals: list[Signal]) -> Group:
        """Give a group the constants that it and its outgoing signals use."""
        used = names_in(group.equations, *(s.activity for s in signals if s.source == group.name))
        constants = {name: value for name, value in self._constants.items() if name in used}
        return replace(group, values={**group.values, **constants})

    def _readouts(self) -> Channel:
        def held(store: Store) -> str:
            return f"({' + '.join(self.inputs_to(store))} - {store.name}_rest) / {store.name}_unit"

        prediction = f"prior + output_gain * {held(self.stores[-1])}"
        signals = [
            Signal(f"predicted{self.suffix}", self._port, prediction, initial=self.prior),
            Signal(f"eligible{self.suffix}", self._port, f"trace_gain * {held(self.stores[0])}"),
        ]
        return Channel([Group(self._port, 1)], signals)

    def _shown(self, store: Store) -> str:
        """Return a store's drive from outside the circuit: the outcome and a tonic offset."""
        name = store.name
        news = f"{name}_news * {name}_unit * (target{self.suffix} - prior)"
        offset = f" - {_relay(store)} * {MEMORY}_rest" if store.relayed else ""
        return f"steps * ({news} + {name}_leak * {name}_rest{offset})"

    def _add_rate_units(self, channel: Channel) -> None:
        for store in self.stores:
            name, rest = store.name + self.suffix, self._constants[f"{store.name}_rest"]
            drive = f"(1 - steps * {store.name}_leak) * u + {self._shown(store)}"
            if store.relayed:
                drive += f" + steps * {_relay(store)} * {MEMORY}_held{self.suffix}"
            equations = f"du/dt = ((1 - silence) * ({drive}) - u) / (steps * dt) : 1"
            channel.groups.append(Group(name, 1, equations, values={"u": rest}))
            channel.signals.append(Signal(self.inputs_to(store)[0], name, "u", initial=rest))
        name = f"error{self.suffix}"
        channel.groups.append(Group(name, 1, f"u = compare * ({self._error}) : 1"))
        channel.signals.append(Signal(f"surprise{self.suffix}", name, "u"))

    def _add_spiking_store(self, channel: Channel, store: Store, tuned: Tuned) -> None:
        name, signals = store.name + self.suffix, self.inputs_to(store)
        values = {"decoder": tuned.decoder, "inhibition": INHIBITION}
        channel.groups.append(
            tuned.population.group(
                name, " + ".join(signals), extra="- inhibition * silence", values=values
            )
        )
        slow = functools.partial(Signal, synapse=self.synapse)
        recurrent = f"(1 - steps * {store.name}_leak) * decoder * spikes"
        rest = self._constants[f"{store.name}_rest"]
        channel.signals.append(slow(signals[0], name, recurrent, initial=rest))
        channel.signals.append(slow(signals[1], self._port, self._shown(store)))
        if store.relayed:
            relayed = f"steps * {_relay(store)} * decoder * spikes"
            channel.signals.append(slow(signals[2], MEMORY + self.suffix, relayed))

    def _add_spiking_cells(self, channel: Channel, cells: Cells) -> None:
        sizes = [round(store.share * cells.size) for store in self.stores]
        for store, size in zip(self.stores, sizes, strict=True):
            self._add_spiking_store(channel, store, _tuned(cells, store.name, size))
        name = f"error{self.suffix}"
        population, decoder = _tuned(cells, "error", cells.size - sum(sizes))
        values = {"decoder": decoder, "inhibition": INHIBITION}
        channel.groups.append(
            population.group(name, self._error, extra="- inhibition * (1 - compare)", values=values)
        )
        channel.signals.append(
            Signal(f"surprise{self.suffix}", name, "decoder * spikes", synapse=ERROR_SYNAPSE)
        )


def _relay(store: Store) -> str:
    return f"{store.name}_relay * ({store.name}_unit / {MEMORY}_unit)"


@functools.lru_cache(maxsize=128)
def _tuned(cells: Cells, role: str, size: int) -> Tuned:
    rng = random_stream(cells.seed, role, cells.channel)
    population = Population.draw(cells.neuron, cells.dt, size, rng, peak_rates=PEAK_RATES)
    return Tuned(population, population.decoders())
