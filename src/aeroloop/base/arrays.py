"""Short names for the array types that pass between all parts."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]

# Nested dicts and lists whose leaves are numeric arrays, numbers, text, booleans or None.
Tree: TypeAlias = Mapping[str, Any]
