"""The plain description of a network, which both engines run.

One step of `Network.dt`, in order:

1. Inputs that are due take their new values.
2. Each group integrates its equations, runs `each_step`, tests its threshold and resets.
3. Signals and projections take in the groups' new activity, and plastic weights change.
   All of them see the old values of signals and projections, and then all change together.
"""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any

import numpy as np

from leakybayes.errors import ParameterError
from leakybayes.parameters import unknown_name

MAX_CELLS = 2_000_000
MAX_SYNAPSES = 100_000_000

#: The name under which the engines keep the signals and inputs.
SIGNALS = "signals"

#: A number, an array or a Brian2 quantity for each name.
Values = Mapping[str, Any]


def names_in(*code: str | None) -> set[str]:
    """Return the identifiers in some equations or statements."""
    return set(re.findall(r"\b[A-Za-z_]\w*", re.sub("#.*", "", "\n".join(filter(None, code)))))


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
    #: In ms. As in Brian2, the step of the spike counts towards it.
    refractory: float = 0.0
    #: Statements run after integration and before the threshold, such as a floor.
    each_step: str | None = None
    #: One of Brian2's state updaters.
    method: str = "euler"

    def __post_init__(self) -> None:
        owner = f"group {self.name!r}"
        if not isinstance(self.size, int | np.integer) or not 1 <= self.size <= MAX_CELLS:
            raise ParameterError(f"{owner}: size should be 1 to {MAX_CELLS:,} (got {self.size!r})")
        if self.threshold is None and (self.reset or self.refractory):
            raise ParameterError(f"{owner}: reset and refractory need a threshold")
        _check_duration(owner, "refractory", self.refractory)
        _check_values(owner, self.values, (self.size,))


@dataclass(frozen=True, eq=False)
class Signal:
    """One number that every group can read: a sum over a group, through a synaptic filter.

    τ·d(signal)/dt = Σ_cells `activity` − signal, with τ = `synapse` in ms (0: no filter).
    `activity` is an expression in the source's variables, in which ``spikes`` is the spike train
    in Hz. A signal whose activity holds decoders, times encoders in a target's equations, is a
    factored projection. It also serves as a readout, or as the pool of a normalisation.

    >>> held = Signal("held", "memory", "decoder * spikes", synapse=100)
    """

    name: str
    source: str
    activity: str = "spikes"
    _: KW_ONLY
    synapse: float = 0.0
    initial: float = 0.0

    def __post_init__(self) -> None:
        _check_duration(f"signal {self.name!r}", "synapse", self.synapse)


@dataclass(frozen=True, eq=False)
class Projection:
    """One number for each cell of the target, through weights and a synaptic filter.

    τ·d(name_j)/dt = Σ_i w_ij·`activity`_i − name_j. `weights` is a (source, target) matrix; a
    number or vector joins two equal groups one to one. `plasticity` gives a matrix equations
    for ``w``, which may use ``x_pre``, ``x_post``, signals, inputs and `values`.

    >>> hebbian = Projection(
    ...     "drive", "cue", "choice", np.zeros((4, 2)), activity="r",
    ...     plasticity="dw/dt = reward * r_pre * (r_post - w) / second : 1",
    ... )
    """

    name: str
    source: str
    target: str
    weights: Any
    _: KW_ONLY
    activity: str = "spikes"
    synapse: float = 0.0
    plasticity: str | None = None
    values: Values = field(default_factory=dict)

    def __post_init__(self) -> None:
        owner = f"projection {self.name!r}"
        if self.plasticity and not self.dense:
            raise ParameterError(f"{owner}: plasticity needs a matrix of weights")
        if np.size(self.weights) > MAX_SYNAPSES:
            raise ParameterError(f"{owner}: at most {MAX_SYNAPSES:,} weights are allowed")
        _check_duration(owner, "synapse", self.synapse)
        _check_values(owner, {"weights": self.weights, **self.values}, np.shape(self.weights))

    @property
    def dense(self) -> bool:
        return np.ndim(self.weights) == 2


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

    def __post_init__(self) -> None:
        names = [part.name for part in self.groups] + [part.name for part in self.projections]
        for name, uses in Counter([SIGNALS, *names, *self.shared_names]).items():
            if uses > 1 or not re.fullmatch(r"[A-Za-z](_?[A-Za-z0-9])*", name):
                raise ParameterError(f"the name {name!r} should be an identifier, used once")
        if not 0 < self.dt < np.inf:
            raise ParameterError(f"dt should be above 0 ms (got {self.dt!r})")
        signals = [signal.name for signal in self.signals]
        if self.response not in (None, *signals):
            raise ParameterError(unknown_name("response signal", str(self.response), signals))
        for signal in self.signals:
            self.group(signal.source)
        for link in self.projections:
            sizes = (self.group(link.source).size, self.group(link.target).size)
            one_to_one = sizes[0] == sizes[1] and np.shape(link.weights) in ((), sizes[:1])
            if np.shape(link.weights) != sizes and not one_to_one:
                raise ParameterError(
                    f"projection {link.name!r}: weights should have shape {sizes} "
                    f"(got {np.shape(link.weights)})"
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

    def leaving(self, group: Group) -> list[Signal | Projection]:
        """Return the signals and projections whose source is this group."""
        links: list[Signal | Projection] = [*self.signals, *self.projections]
        return [link for link in links if link.source == group.name]

    def without_noise(self) -> "Network":
        """Return this network with each ``xi``, ``randn()`` and ``rand()`` replaced by its mean."""

        def quiet(part: Any, *fields: str) -> Any:
            return replace(part, **{name: _without_noise(getattr(part, name)) for name in fields})

        return replace(
            self,
            groups=[quiet(g, "equations", "threshold", "reset", "each_step") for g in self.groups],
            signals=[quiet(signal, "activity") for signal in self.signals],
            projections=[quiet(link, "activity", "plasticity") for link in self.projections],
        )

    def decay(self, link: Signal | Projection) -> float:
        """Return the share of a synaptic filter's value that one step keeps."""
        return float(np.exp(-self.dt / link.synapse)) if link.synapse else 0.0


def _without_noise(code: str | None) -> str | None:
    means = {r"\bxi(_\w+)?\b": "(0 * second**-0.5)", r"\brandn\(\)": "0", r"\brand\(\)": "0.5"}
    for draw, mean in means.items():
        code = code and re.sub(draw, mean, code)
    return code


def _check_duration(owner: str, name: str, duration: Any) -> None:
    if not isinstance(duration, int | float | np.number) or not 0 <= duration < np.inf:
        raise ParameterError(f"{owner}: {name} should be a plain number of ms (got {duration!r})")


def _check_values(owner: str, values: Values, shape: tuple[int, ...]) -> None:
    for name, value in values.items():
        array = np.asarray(value)
        if array.shape not in ((), shape) or array.dtype.kind not in "biuf":
            raise ParameterError(f"{owner}: {name} should be a number or numbers of shape {shape}")
        if np.isnan(array).any():
            raise ParameterError(f"{owner}: {name} holds NaN")
