"""Statics, vibration and buckling of one design."""

import numpy as np

from aeroloop.base.arrays import Floats
from aeroloop.data.shell_model import SizedModel

from ..fe.solution import Buckles, Solution
from .buckling import Buckling, Effort
from .lanczos import BLOCK, Lanczos, iterate, random_vectors
from .structure import Discretisation


class Analysis:
    """Solves a design once. No answer depends on an earlier one.

    Attributes:
        found: The results so far.
        factor: Of K, for as long as it is needed.
        static, modes: The shapes of `found` as vectors of the structure.
    """

    # The error of a frequency is about the square of its relative residual.
    frequency_residual = 3e-3
    effort = Effort(modes=4, residual=3e-4, steps=6)

    def __init__(self, structure: Discretisation, sized: SizedModel) -> None:
        self.structure, self.sized = structure, sized
        self.found = Solution(sized.mass)
        self.factor = structure.factorise(sized)

    def solve(self, modes: int, buckling: bool = True) -> Solution:
        """Solve each load case, and find the lowest `modes`, of unit mass."""
        for case in self._equilibrium(modes, buckling):
            factors, shapes = case.lowest(self.effort)
            self.found.buckling.append(Buckles(factors, self.structure.translations(shapes)))
        return self.found

    def _equilibrium(self, modes: int, buckling: bool, keep: bool = False) -> list[Buckling]:
        """Do all that needs the factors of K. Unless asked to `keep` them, free their memory."""
        structure, mass = self.structure, self.structure.mass(self.sized)
        shaking = random_vectors(BLOCK, structure.size) @ mass
        # Shaking finds a loose part that no case happens to load.
        solved = self.factor.checked_solve(np.vstack([structure.loads(self.sized), shaking[:1]]))
        self.static = solved[:-1]
        self._record_statics()
        vibration = Lanczos(lambda vectors: vectors @ mass, shaking)
        alongside = [(vibration, lambda run: run.top_converged(modes, self.frequency_residual))]
        cases = [self._buckling(case) for case in range(len(self.static) if buckling else 0)]
        for case in cases:
            case.rough(self.factor, alongside if modes else [])
        iterate(self.factor, alongside if modes else [])
        lowest = np.argsort(-vibration.estimates)[:modes]
        lowest = lowest[vibration.estimates[lowest] > 1e-12 * vibration.estimates.max(initial=0)]
        omega = vibration.estimates[lowest] ** -0.5
        self.found.frequencies = omega / (2 * np.pi)
        self._record_modes(vibration.vectors(lowest) * omega[:, None])
        if not keep:
            del self.factor
        return cases

    def _record_statics(self) -> None:
        structure, sized, found = self.structure, self.sized, self.found
        stresses = structure.assembly.stresses(self.static, sized.thickness)
        found.displacements = list(structure.translations(self.static))
        found.stresses = list(np.moveaxis(stresses, -1, 0))
        found.beam_stresses = list(
            np.moveaxis(structure.beams.stresses(self.static, sized.areas), -1, 0)
        )

    def _record_modes(self, modes: Floats) -> None:
        self.modes = modes
        self.found.modes = self.structure.translations(modes)

    def _buckling(self, case: int) -> Buckling:
        model, stresses = self.sized.model, self.found.stresses[case]
        beam_stresses = self.found.beam_stresses[case]
        strains = (
            np.abs(stresses).max(axis=(1, 2, 3)) / model.materials[:, 0],
            np.abs(beam_stresses).max(axis=1) / model.beams.materials[:, 0],
        )
        prestress = self.structure.prestress(self.sized, stresses, beam_stresses)
        return Buckling(
            self.structure, self.sized, prestress, np.hstack(strains).max(initial=1e-30)
        )
