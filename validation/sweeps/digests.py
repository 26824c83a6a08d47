"""Short digests, to tell one sweep or table from another."""

import hashlib
import json

import pandas as pd


def digest(*parts: str | bytes) -> str:
    """Return 16 hexadecimal digits of SHA-256."""
    hashed = hashlib.sha256()
    for part in parts:
        hashed.update(hashlib.sha256(part.encode() if isinstance(part, str) else part).digest())
    return hashed.hexdigest()[:16]


def trials_digest(table: pd.DataFrame) -> str:
    """Digest the columns' names and cells, but not the index."""
    columns = [c.astype(str) if c.dtype == object else c for _, c in table.items()]
    rows = (pd.util.hash_pandas_object(cells, index=False).to_numpy() for cells in columns)
    return digest(json.dumps(list(map(str, table.columns))), *(row.tobytes() for row in rows))
