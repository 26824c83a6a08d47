"""Where an observer's prior stands on each trial."""

from typing import Any, NamedTuple, Self

import numpy as np


class Frame(NamedTuple):
    """On each trial the prior is stretched by exp(`log_scale`), or moved by `shift`.

    Scalar noise is the same at every scale, and constant noise in every place. So an observer in a
    frame is the usual one, given stimuli and responses as they look from `inside`.
    """

    log_scale: Any = 0.0
    shift: Any = 0.0

    def inside(self, magnitudes: np.ndarray) -> np.ndarray:
        """Return magnitudes as they stand to the prior at rest."""
        return (magnitudes - self.shift) * np.exp(-self.log_scale)

    def outside(self, magnitudes: np.ndarray) -> np.ndarray:
        """Undo `inside`."""
        return magnitudes * np.exp(self.log_scale) + self.shift

    def of(self, rows: Any) -> Self:
        """Return the frame of some rows."""
        return type(self)(*(part[rows] if np.ndim(part) else part for part in self))
