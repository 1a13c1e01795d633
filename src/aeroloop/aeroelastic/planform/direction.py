"""An axis with its sign. It stands alone so that settings can name one without loading SciPy."""

from typing import Literal, TypeAlias

Direction: TypeAlias = Literal["x", "y", "z", "+x", "+y", "+z", "-x", "-y", "-z"]
