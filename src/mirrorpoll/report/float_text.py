"""Many floats as Python writes them, which is most of the cost of saving a large result."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray


def float_texts(values: NDArray[np.float64]) -> NDArray[np.object_]:
    """Each value's `repr`. Arrow finds the same digits several times as fast."""
    texts: NDArray[np.object_] = pa.array(values).cast(pa.string()).to_numpy(zero_copy_only=False)
    # Arrow drops the `.0` of a whole number, and starts exponents at other sizes.
    size = np.abs(values)
    others = ~((size >= 1e-4) & (size < 1e9) & (values != np.rint(values)))
    distinct, which = np.unique(values[others].view(np.int64), return_inverse=True)
    texts[others] = np.array([*map(repr, distinct.view(np.float64).tolist())], dtype=object)[which]
    return texts
