"""A memory of rate units."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

from leakybayes.circuits.memory.block import Memory, Part, used
from leakybayes.circuits.network import Group, Signal, Values


@dataclass(frozen=True, kw_only=True)
class RateMemory(Memory):
    """One leaky unit for each held number, which a self-connection of weight 1 makes perfect."""

    #: The SD that z drifts by in a second.
    noise: float = 0.0

    @property
    def driven(self) -> list[int]:
        return list(self.held)

    @property
    def inflow_synapse(self) -> float:
        return 0.0

    def value(self, k: int, sign: int = -1) -> str:
        return self.held[k]

    def build(
        self,
        changes: Mapping[int, str] | None = None,
        values: Values | None = None,
        *,
        inflows: Mapping[int, str] | None = None,
        busy: str,
    ) -> Part:
        part = Part([], [])
        drift = " + noise * xi / sqrt(second)" if self.noise else ""
        for name, k in self._units.items():
            change = " + ".join(way[k] for way in (changes, inflows) if way)
            change = re.sub(rf"\b{self.held[k]}\b", "u", change)  # The same, in fewer operations.
            drive = f"(1 - silence) * surviving * (recurrent_weight * u + steps * ({change}))"
            equations = f"du/dt = ({drive} - u) / (tau*ms){drift} : 1"
            own = {"u": self.start[k], "tau": self.synapse, "steps": self.synapse / self.dt}
            own |= {"recurrent_weight": 1.0, "surviving": 1.0, "noise": self.noise}
            part.groups.append(
                Group(name, 1, equations, values=used({**own, **(values or {})}, equations))
            )
            part.signals.append(Signal(self.held[k], name, "u", initial=self.start[k]))
        return part

    def lesioned(self, group: Group, lesion: float, retune: bool) -> Group:
        if retune or not lesion or group.name not in self._units:
            return group
        return replace(group, values={**group.values, "surviving": 1 - lesion})

    @property
    def _units(self) -> dict[str, int]:
        return {self.name + (str(k) if len(self.start) > 2 else ""): k for k in self.held}
