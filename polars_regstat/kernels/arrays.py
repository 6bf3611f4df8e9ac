"""The types of arrays.

In a kernel's signature a type also gives the number of axes, which is one unless its name says
otherwise. Elsewhere `Floats`, `Ints` and `Bools` may have any number.
"""

from typing import Annotated

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
Bytes = NDArray[np.int8]
Floats2D = Annotated[Floats, 2]
Floats3D = Annotated[Floats, 3]
Floats4D = Annotated[Floats, 4]
Ints2D = Annotated[Ints, 2]

# 0/0 and its kin are how statistics become undefined, so NumPy is not to warn of them.
quietly = np.errstate(all="ignore")
