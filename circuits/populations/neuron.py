"""The equations of one kind of spiking cell."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field

from leakybayes.circuits.network import Group, Values


@dataclass(frozen=True)
class Neuron:
    """A cell with a potential ``v`` (rest 0, threshold 1), driven by ``current`` in those units.

    The fields are those of `Group`. A population's tuning curves are measured by simulating these
    equations, so its decoders suit whatever is written here.

    >>> Neuron("dv/dt = (current - v) / (tau*ms) : 1 (unless refractory)", values={"tau": 10}).reset
    'v = 0'
    """

    equations: str
    _: KW_ONLY
    values: Mapping[str, float] = field(default_factory=dict)
    threshold: str = "v > 1"
    reset: str = "v = 0"
    refractory: float = 2.0
    each_step: str | None = "v = clip(v, -1, inf)"
    method: str = "euler"
    single_precision: bool = False

    def __hash__(self) -> int:
        return hash((self.equations, *map(float, self.values.values())))

    def group(self, name: str, size: int, current: str, values: Values) -> Group:
        """Return a group of these cells, given the expression for their input current."""
        return Group(
            name,
            size,
            f"{self.equations}\ncurrent = {current} : 1",
            values={**self.values, **values},
            threshold=self.threshold,
            reset=self.reset,
            refractory=self.refractory,
            each_step=self.each_step,
            method=self.method,
            single_precision=self.single_precision,
        )


def lif(noise: float, tau: float = 20.0) -> Neuron:
    """Return the leaky integrate-and-fire cell τ·dv/dt = current − v + `noise`·√(2τ)·ξ.

    `tau` is in ms, and `noise` is the SD that v would settle at without a threshold.

    >>> lif(noise=0).equations
    'dv/dt = (current - v) / (tau*ms) : 1 (unless refractory)'
    """
    fluctuation = " + noise * sqrt(2 / (tau*ms)) * xi" if noise else ""
    return Neuron(
        f"dv/dt = (current - v) / (tau*ms){fluctuation} : 1 (unless refractory)",
        values={"tau": tau, "noise": noise} if noise else {"tau": tau},
    )
