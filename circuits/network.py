"""The plain description of a network, which both engines run.

One step of `Network.dt`, in order. From 2 to 5 it is Brian2's own.

1. Inputs that are due take their new values.
2. ``(summed)`` variables are summed. Groups integrate their equations and run `each_step`.
3. Groups test their thresholds, and projections with statements integrate their equations.
4. Every `on_pre` runs, then Poisson inputs, then every `on_post`.
5. Cells that fired reset.
6. Signals and filtered projections take in the groups' new activity, and their weights change.
   All of them see the old values of signals and projections, and then all change together.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any

import numpy as np

from leakybayes.circuits.inputs import PoissonInput, TimeCourse, numbers_in
from leakybayes.circuits.projections import Projection
from leakybayes.circuits.values import MS, Values, at_its_mean, check_numbers, duration, names_in
from leakybayes.errors import ParameterError
from leakybayes.parameters import is_whole, unknown_name

__all__ = ["SIGNALS", "Group", "Network", "Projection", "Signal", "Values", "names_in"]

MAX_CELLS = 2_000_000
#: The most that a source's cells, times the steps of its longest delay, may come to.
MAX_DELAYED = 100_000_000

#: The name under which the engines keep the signals and inputs.
SIGNALS = "signals"


@dataclass(frozen=True, eq=False)
class Group:
    """Cells that share equations, in Brian2's syntax.

    The equations may use any signal or input of the network, and any projection that ends here,
    by its name. Each of `values` is one number or one for each cell: the initial value of a
    variable that the equations declare (else 0), or otherwise a constant. Plain numbers have no
    unit, so a time constant is written ``tau*ms``; Brian2 quantities keep theirs.

    >>> cells = Group(
    ...     "cells", 100, "dv/dt = (drive - v) / (tau*ms) : 1 (unless refractory)",
    ...     threshold="v > 1", reset="v = 0", refractory=2, values={"tau": 20, "drive": 1.5},
    ... )
    """

    name: str
    size: int
    equations: str = ""
    _: KW_ONLY
    values: Values = field(default_factory=dict)
    threshold: str | None = None
    reset: str | None = None
    #: In ms; as in Brian2, the step of the spike counts towards it. Text is an expression for
    #: the time, or a condition that keeps a cell refractory.
    refractory: float | str = 0.0
    #: Statements run after integration and before the threshold, such as a floor.
    each_step: str | None = None
    #: One of Brian2's state updaters, or several to try in turn.
    method: str | tuple[str, ...] = "euler"
    poisson: Sequence[PoissonInput] = ()
    #: Lets the fast engine round the cells' variables to 7 digits, which makes sweeps twice as
    #: fast. It suits cells whose noise is far above that. Signals keep double precision.
    single_precision: bool = False

    def __post_init__(self) -> None:
        owner = f"group {self.name!r}"
        if not is_whole(self.size) or not 1 <= self.size <= MAX_CELLS:
            raise ParameterError(f"{owner}: size should be 1 to {MAX_CELLS:,} (got {self.size!r})")
        if self.threshold is None and (self.reset or self.refractory):
            raise ParameterError(f"{owner}: reset and refractory need a threshold")
        if self.threshold and "spike_count" in {*self.values, *names_in(self.equations)}:
            raise ParameterError(f"{owner}: the engines use the name spike_count; choose another")
        if not isinstance(self.refractory, str):
            _keep_ms(self, owner, "refractory")
        for name, value in numbers_in(self.values).items():
            check_numbers(owner, name, value, (self.size,))
        if not isinstance(self.poisson, list | tuple) or not all(
            isinstance(drive, PoissonInput) for drive in self.poisson
        ):
            raise ParameterError(f"{owner}: poisson should be a list of PoissonInput")
        for drive in self.poisson:
            _check_range(owner, drive.cells, self.size)

    @property
    def code(self) -> str:
        """All of its equations, conditions and statements."""
        drives = [drive.statement("1") for drive in self.poisson]
        parts = [self.equations, self.threshold, self.reset, self.each_step, self.refractory]
        return "\n".join(part for part in [*parts, *drives] if isinstance(part, str))

    def without_noise(self) -> "Group":
        """Return this group with each random draw replaced by its mean."""
        fields = ("equations", "threshold", "reset", "each_step", "refractory")
        return replace(
            self,
            single_precision=False,
            poisson=[replace(p, noisy=False, weight=at_its_mean(p.weight)) for p in self.poisson],
            **{name: at_its_mean(getattr(self, name)) for name in fields},
        )


@dataclass(frozen=True, eq=False)
class Signal:
    """One number that every group can read: a sum over a group, through a synaptic filter.

    τ·d(signal)/dt = Σ_cells `activity` − signal, with τ = `synapse` in ms (0: no filter).
    `activity` is an expression in the source's variables, in which ``spikes`` is the spike train
    in Hz. A signal whose activity holds decoders, times encoders in a target's equations, is a
    factored projection. It also serves as a readout, or as the pool of a normalisation.
    With a `delay` (ms) the filter takes in the sum from that long ago, and `initial` until then.

    >>> held = Signal("held", "memory", "decoder * spikes", synapse=100)
    """

    name: str
    source: str
    activity: str = "spikes"
    _: KW_ONLY
    synapse: float = 0.0
    initial: float = 0.0
    delay: float = 0.0

    def __post_init__(self) -> None:
        _keep_ms(self, f"signal {self.name!r}", "synapse", "delay")


@dataclass(frozen=True, eq=False)
class Network:
    """Groups, what joins them, and the `inputs` (0 at first) that a task sets from outside.

    `response` names a signal: a run can be told to end when that rises above 0.
    """

    groups: Sequence[Group]
    signals: Sequence[Signal] = ()
    projections: Sequence[Projection] = ()
    _: KW_ONLY
    inputs: Sequence[str] = ()
    response: str | None = None
    #: The time step, in ms.
    dt: float = 1.0
    #: The time at which a simulation begins, in ms.
    start: float = 0.0

    def __post_init__(self) -> None:
        _keep_ms(self, "network", "dt", "start")
        names = [part.name for part in self.groups] + [part.name for part in self.projections]
        for name, uses in Counter([SIGNALS, *names, *self.shared_names]).items():
            if uses > 1 or not re.fullmatch(r"[A-Za-z](_?[A-Za-z0-9])*", name):
                raise ParameterError(f"the name {name!r} should be an identifier, used once")
        if not self.dt:
            raise ParameterError(f"dt should be above 0 ms (got {self.dt!r})")
        signals = [signal.name for signal in self.signals]
        if self.response not in (None, *signals):
            raise ParameterError(unknown_name("response signal", str(self.response), signals))
        for signal in self.signals:
            self.group(signal.source)
            self._check_delay(f"signal {signal.name!r}", signal.delay, 1)
        for link in self.projections:
            self._check_projection(link)
        for group in self.groups:
            if any(drive.rate * self.dt * MS > 1 for drive in group.poisson):
                raise ParameterError(
                    f"group {group.name!r}: a Poisson source fires at most once in a step of "
                    f"{self.dt:g} ms; give it more sources at a lower rate"
                )

    @property
    def shared_names(self) -> list[str]:
        """The signals and inputs, which every group can read."""
        return [signal.name for signal in self.signals] + list(self.inputs)

    @property
    def spiking_groups(self) -> list[Group]:
        return [group for group in self.groups if group.threshold]

    def group(self, name: str) -> Group:
        """Return the group of this name."""
        for group in self.groups:
            if group.name == name:
                return group
        raise ParameterError(unknown_name("group", name, (group.name for group in self.groups)))

    @property
    def courses(self) -> dict[str, TimeCourse]:
        """The time courses, which any equation can call."""
        found: dict[str, TimeCourse] = {}
        for values in [g.values for g in self.groups] + [p.values for p in self.projections]:
            for name, value in values.items():
                if isinstance(value, TimeCourse) and found.setdefault(name, value) is not value:
                    raise ParameterError(f"two different time courses are called {name!r}")
        return found

    def leaving(self, group: Group) -> list[Signal | Projection]:
        """Return the signals and filtered projections whose source is this group."""
        links: list[Signal | Projection] = [*self.signals]
        links += [link for link in self.projections if link.filtered]
        return [link for link in links if link.source == group.name]

    def without_noise(self) -> "Network":
        """Return this network with each random draw replaced by its mean.

        That covers ``xi``, ``randn()``, ``rand()`` and Poisson inputs. Poisson cells fire evenly.
        """
        return replace(
            self,
            groups=[group.without_noise() for group in self.groups],
            signals=[replace(s, activity=at_its_mean(s.activity)) for s in self.signals],
            projections=[link.without_noise() for link in self.projections],
        )

    def with_values(self, values: Values) -> "Network":
        """Return this network with other values, each named as in ``"cells.tau"``."""
        parts: dict[str, Any] = {group.name: group for group in self.groups}
        parts |= {link.name: link for link in self.projections}
        known = [f"{owner}.{name}" for owner, part in parts.items() for name in part.values]
        for path, value in values.items():
            if path not in known:
                raise ParameterError(unknown_name("value", path, known))
            owner, name = path.split(".")
            old = parts[owner].values[name]
            if getattr(value, "dim", None) != getattr(old, "dim", None):
                raise ParameterError(f"{path} should have the unit {getattr(old, 'dim', 1)!r}")
            parts[owner] = replace(parts[owner], values={**parts[owner].values, name: value})
        return replace(
            self,
            groups=[parts[group.name] for group in self.groups],
            projections=[parts[link.name] for link in self.projections],
        )

    def decay(self, link: Signal | Projection) -> float:
        """Return the share of a synaptic filter's value that one step keeps."""
        return float(np.exp(-self.dt / link.synapse)) if link.synapse else 0.0

    def steps(self, times: Any) -> Any:
        """Return the nearest whole number of steps, rounded as Brian2 rounds a delay."""
        steps = np.multiply(times, MS)
        steps /= self.dt * MS
        steps += 0.5
        return steps.astype(np.int64)

    def _check_projection(self, link: Projection) -> None:
        owner = f"projection {link.name!r}"
        source, target = self.group(link.source), self.group(link.target)
        link.check_sizes(source.size, target.size)
        self._check_delay(owner, np.max(link.delay, initial=0), source.size)
        _check_range(owner, link.cells, target.size)
        if link.cells and not np.isin(link.pairs(target.size)[1], link.cells).all():
            raise ParameterError(f"{owner}: every synapse should end within its cells")
        for name, group in (("on_pre", source), ("on_post", target)):
            if getattr(link, name) and not group.threshold:
                raise ParameterError(f"{owner}: {name} needs a threshold in {group.name!r}")

    def _check_delay(self, owner: str, delay: float, cells: int) -> None:
        if delay / self.dt * cells > MAX_DELAYED:
            raise ParameterError(
                f"{owner}: source cells × steps of delay may be {MAX_DELAYED:,} at most"
            )


def _keep_ms(part: Any, owner: str, *fields: str) -> None:
    for name in fields:
        object.__setattr__(part, name, duration(getattr(part, name), f"{owner}: {name}"))


def _check_range(owner: str, cells: Any, size: int) -> None:
    if cells is not None and not (
        isinstance(cells, range) and cells.step == 1 and 0 <= cells.start < cells.stop <= size
    ):
        raise ParameterError(f"{owner}: cells should be a range within range({size})")
