"""One seed, many independent streams."""

import secrets
import zlib

import numpy as np

from leakybayes.errors import ParameterError
from leakybayes.parameters import is_whole

SEED_BITS = 63  # The widest non-negative integer that a netCDF attribute holds.


def resolve_seed(seed: int | None) -> int:
    """Return the user's seed, checked, or draw one for the caller to store."""
    if seed is None:
        return secrets.randbits(SEED_BITS)
    if not is_whole(seed) or not 0 <= seed < 2**SEED_BITS:
        raise ParameterError(f"seed should be a whole number from 0 to 2**63 - 1 (got {seed!r})")
    return int(seed)


def random_stream(seed: int, *purpose: int | str) -> np.random.Generator:
    """Return the generator for one purpose, independent of those for every other purpose."""
    return np.random.default_rng(_sequence(seed, purpose))


def derive_seed(seed: int, *purpose: int | str) -> int:
    """Return the seed of one part of a larger job, such as one repeat of a sweep."""
    return int(_sequence(seed, purpose).generate_state(1, np.uint64)[0]) >> (64 - SEED_BITS)


def _sequence(seed: int, purpose: tuple[int | str, ...]) -> np.random.SeedSequence:
    key = [zlib.crc32(part.encode()) if isinstance(part, str) else int(part) for part in purpose]
    return np.random.SeedSequence(seed, spawn_key=key)
