"""Counter-based keys, which do not depend on NumPy's version or on how rows are split."""

from hashlib import blake2b
from typing import Any

import numpy as np
from numpy.typing import NDArray


def hash_text(text: str) -> int:
    digest = blake2b(text.encode(errors="surrogatepass"), digest_size=8).digest()
    return int.from_bytes(digest, "little")


def scramble(words: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """SplitMix64's finaliser, in place. It maps distinct words to distinct words."""
    words ^= words >> np.uint64(30)
    words *= np.uint64(0xBF58476D1CE4E5B9)
    words ^= words >> np.uint64(27)
    words *= np.uint64(0x94D049BB133111EB)
    words ^= words >> np.uint64(31)
    return words


def row_keys(rows: NDArray[np.integer[Any]], purpose: str, seed: int = 0) -> NDArray[np.uint64]:
    """A random-looking key for each row number, no two the same."""
    words = rows.astype(np.uint64)
    words *= np.uint64(0x9E3779B97F4A7C15)
    words += np.uint64(hash_text(f"{purpose} {seed}"))
    return scramble(words)
