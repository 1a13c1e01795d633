"""Derivatives of every result by every variable.

Each variable has margins of its own, so there are always more results than variables. The direct
method therefore needs fewer solves than adjoints do: one for each variable and load case.
"""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from scipy import sparse

from aeroloop.base.arrays import Floats

from ..fe.solution import Buckles, Change, Solution, stress_vector
from .analysis import Analysis
from .buckling import Effort
from .factor import AT_ONCE
from .own_buckles import own_buckles
from .rates import Rates

# Eigenvalues that differ by a smaller share than this are one repeated value.
REPEATED = 1e-5


class Sensitivity(Analysis):
    """An analysis that also finds each variable's own buckles, and gives `Solution.changes`."""

    frequency_residual = 1e-5
    effort = Effort(modes=8, residual=5e-7, steps=10)

    def solve(self, modes: int, buckling: bool = True) -> Solution:
        found, names = self.found, list(self.sized.variables)
        cases = self._equilibrium(modes, buckling, keep=True)
        self.rates = Rates(self.structure, self.sized, sparse.eye_array(len(names), format="csr"))
        slopes = partial(self._frequency_slopes, frequencies=found.frequencies)
        self._record_modes(self._separated(found.frequencies, self.modes, slopes))
        self._buckles: list[Floats] = []
        for index, case in enumerate(cases):
            factors, shapes = case.lowest(self.effort)
            shapes = self._separated(factors, shapes, partial(self._load_slopes, index, factors))
            owners: list[str] = []
            if len(factors):
                bounds, own, variables = own_buckles(case, self.rates, self.factor, factors[0])
                factors, shapes = np.append(factors, bounds), np.vstack([shapes, own])
                owners = [names[variable] for variable in variables]
            self._buckles.append(shapes)
            translations = self.structure.translations(shapes)
            found.buckling.append(Buckles(factors, translations, owners))
        found.changes = self._changes()
        return found

    def _changes(self) -> Iterator[Change]:
        rates, found, every = self.rates, self.found, slice(None)
        yield Change("mass", 0, every, np.reshape(rates.masses.sum(axis=0), (1, -1)))
        slopes = self._frequency_slopes(rates, self.modes, every, found.frequencies)
        yield Change("frequencies", 0, every, slopes)
        for case, shapes in enumerate(self._buckles):
            yield from self._case_changes(rates, case, found.buckling[case].factors, shapes)

    def _case_changes(
        self, rates: Rates, case: int, factors: Floats, shapes: Floats
    ) -> Iterator[Change]:
        structure, sized, static = self.structure, self.sized, self.static[case]
        stress = self.found.stresses[case][..., None]
        beam_stress = self.found.beam_stresses[case][..., None]
        t, areas = sized.thickness[:, None], sized.areas[:, None]
        work = structure.assembly.work(shapes), structure.beams.work(shapes)

        def geometric(shells: Floats, beams: Floats, t: Floats, areas: Floats) -> Floats:
            """(shapes, columns) each vᵀ G v."""
            forces = (shells[:, :, 0] + shells[:, :, 1]) * (t[:, None, None] / 2)
            of_shells = work[0].T @ forces.reshape(-1, forces.shape[-1])
            return np.asarray(-of_shells - work[1].T @ (beams[:, 0] * areas))

        # While the nodes stand still, bending stress grows in proportion to the thickness.
        bending = (stress - stress.mean(axis=2, keepdims=True)) / t[:, None, None, None]
        shearing = structure.beams.stress_rates(static[None], sized.areas)
        acceleration = list(sized.model.cases.values())[case].acceleration
        softening = np.empty((len(shapes), len(rates.stiffness)))
        for start in range(0, len(rates.stiffness), AT_ONCE):
            which = slice(start, start + AT_ONCE)
            moved = self.factor.solve(rates.pseudo_loads(static, acceleration, which))
            dt, da = rates.thickness[:, which].toarray(), rates.areas[:, which].toarray()
            shells = structure.assembly.stresses(moved, sized.thickness)
            shells += bending * dt[:, None, None, None]
            beams = structure.beams.stresses(moved, sized.areas) + shearing * da[:, None]
            softening[:, which] = geometric(shells, beams, t, areas)
            softening[:, which] += geometric(stress, beam_stress, dt, da)
            yield Change("stresses", case, which, stress_vector(shells, beams))
            translations = structure.translations(moved).reshape(len(moved), -1)
            yield Change("displacements", case, which, translations.T)
        slopes = rates.stiffness_work(shapes) - factors[:, None] * softening
        slopes /= geometric(stress, beam_stress, t, areas)
        yield Change("buckling", case, slice(None), slopes)

    def _frequency_slopes(
        self, rates: Rates, shapes: Floats, which: slice, frequencies: Floats
    ) -> Floats:
        hertz = frequencies[which, None]
        squared = rates.stiffness_work(shapes) - (2 * np.pi * hertz) ** 2 * rates.mass_work(shapes)
        return np.asarray(squared / (8 * np.pi**2 * hertz))

    def _load_slopes(
        self, case: int, factors: Floats, rates: Rates, shapes: Floats, which: slice
    ) -> Floats:
        *_, last = self._case_changes(rates, case, factors[which], shapes)
        return last.values

    def _separated(
        self, values: Floats, shapes: Floats, slopes: Callable[[Rates, Floats, slice], Floats]
    ) -> Floats:
        """Turn the shapes of a repeated eigenvalue into those that it splits into.

        Any mix of them is an eigenvector, but only these have derivatives. They are the
        eigenvectors of the derivative along a direction that has no symmetry of its own.
        """
        starts = np.flatnonzero(np.diff(values, prepend=0) > REPEATED * values)
        if len(starts) == len(values) or not self.sized.variables:
            return shapes
        design = np.array(list(self.sized.variables.values()))
        direction = design * np.random.default_rng(0).random(len(design))
        rates = Rates(self.structure, self.sized, sparse.csr_array(direction[:, None]))
        for start, stop in zip(starts, [*starts[1:], len(values)], strict=True):
            if (count := int(stop - start)) > 1:
                group, (a, b) = shapes[start:stop], np.indices((count, count))
                # The slope is a quadratic form, so those of sums of two give its matrix.
                sums = (group[a] + group[b]) / np.sqrt(2 + 2 * np.eye(count))[..., None]
                form = slopes(rates, sums.reshape(count**2, -1), slice(start, start + 1))
                form = form.reshape(count, count)
                form -= (form[a, a] + form[b, b]) / 2 * (a != b)
                shapes[start:stop] = np.linalg.eigh(form)[1].T @ group
        return shapes
