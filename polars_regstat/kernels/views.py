"""Arrow's string views: two words for each text, which DuckDB lays out in the same way."""

from typing import Any

import numpy as np

from polars_regstat.kernels.arrays import Ints

INLINE = 12  # bytes of text that lie in the view itself, after their length


def text_views(array: Any) -> Ints:
    """(texts, 2), in the array's own memory."""
    words = np.frombuffer(array.buffers()[1], np.int64, 2 * len(array), 16 * array.offset)
    return words.reshape(-1, 2)
