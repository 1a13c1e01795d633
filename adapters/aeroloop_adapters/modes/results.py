"""What any of Nastran's result files yields."""

from dataclasses import dataclass, field

from .shapes import Shape
from .systems import Model


@dataclass
class Results:
    """Shapes, and the model if the file has it.

    Attributes:
        eigenvalues: How many the file lists, with or without a shape.
        complex: Whether it holds complex eigenvectors, which are not read.
        local: Whether the shapes are in each node's own system, and not in the basic one.
    """

    modes: list[Shape] = field(default_factory=list)
    static: list[Shape] = field(default_factory=list)
    model: Model = field(default_factory=Model)
    eigenvalues: int = 0
    complex: bool = False
    local: bool = True
