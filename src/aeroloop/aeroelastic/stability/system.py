"""A structure in a linearised flow, as one linear system."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from ...base.arrays import Floats
from ...base.errors import InputError
from .linear_flow import LinearFlow
from .rational import Complexes


@dataclass(frozen=True)
class AeroelasticSystem:
    """m (q'' + 2 zeta omega q' + omega^2 q) = dynamic pressure x flow(q) + applied force.

    Attributes:
        frequencies: (M,) in cycles per unit of time.
        damping: zeta, a fraction of critical.
    """

    flow: LinearFlow
    frequencies: Floats
    masses: Floats
    damping: float = 0.0

    @classmethod
    def of(
        cls, flow: LinearFlow, frequencies: ArrayLike, masses: ArrayLike, damping: float = 0.0
    ) -> Self:
        count, given = len(flow.amplitudes), np.array(frequencies, float, ndmin=1)
        arrays = {"frequencies": given, "masses": np.array(masses, float, ndmin=1)}
        for name, values in arrays.items():
            if values.shape != (count,) or not (np.isfinite(values) & (values > 0)).all():
                raise InputError(f"{name}: give a positive number for each of {count} modes.")
        if not 0 <= damping < 1:
            raise InputError(f"damping is {damping:g}. Give a fraction of critical, from 0 to 1.")
        if given.max() > flow.band:
            raise InputError(
                f"A mode has the frequency {given.max():g}, and the forces are known up to "
                f"{flow.band:.4g}. Check its unit, or linearise up to a higher `frequency`."
            )
        return cls(flow, given, arrays["masses"], damping)

    @property
    def omega(self) -> Floats:
        return 2 * np.pi * self.frequencies

    @property
    def matrices(self) -> Floats:
        """The structure's stiffness, damping and mass, each (M, M)."""
        factors = [self.omega**2, 2 * self.damping * self.omega, np.ones_like(self.omega)]
        return np.array([np.diag(self.masses * factor) for factor in factors])

    def state_space(self, dynamic_pressure: float) -> tuple[Floats, Floats, Floats, Floats]:
        """Return A, B, C and D, from applied modal forces to q. The state is q, q' and the lags."""
        count = len(self.masses)
        lags, drive, lagged, _ = self.flow.transfer.state_space()
        stiffness, damping, mass = self.matrices - dynamic_pressure * self.flow.transfer.polynomial
        size = 2 * count + len(lags)
        rates, inverse = slice(count, 2 * count), np.linalg.inv(mass)
        a, b = np.eye(size, k=count), np.zeros((size, count))
        a[rates] = inverse @ np.hstack([-stiffness, -damping, dynamic_pressure * lagged])
        a[2 * count :] = np.hstack([drive[:, : 2 * count], lags])
        b[rates] = inverse
        return a, b, np.eye(count, size), np.zeros((count, count))

    def eigenvalues(self, dynamic_pressure: float) -> Complexes:
        return np.linalg.eigvals(self.state_space(dynamic_pressure)[0]).astype(complex)

    def restoring(self, root: complex) -> Complexes:
        """The force (M, M) that moves the structure alone as exp(root t)."""
        return np.tensordot(complex(root) ** np.arange(3), self.matrices, 1).astype(complex)

    def shape(self, dynamic_pressure: float, root: complex) -> Complexes:
        """The modal amplitudes (M,) in a root's motion."""
        return self._null_vectors(dynamic_pressure, root)[1]

    def sensitivity(self, dynamic_pressure: float, root: complex) -> float:
        """The RMS change of a growth rate for independent unit relative errors of the forces."""
        left, right = self._null_vectors(dynamic_pressure, root)
        step = 1e-6 * self.omega.min()
        ahead, behind = (self._impedance(dynamic_pressure, root + h) for h in (step, -step))
        slope = left @ (ahead - behind) @ right / (2 * step)
        terms = dynamic_pressure * left[:, None] * self.flow.transfer(root) * right
        return float(np.linalg.norm(terms) / abs(slope) / np.sqrt(2))

    def _impedance(self, dynamic_pressure: float, root: complex) -> Complexes:
        return self.restoring(root) - dynamic_pressure * self.flow.transfer(root)

    def _null_vectors(self, dynamic_pressure: float, root: complex) -> tuple[Complexes, Complexes]:
        scale = 1 / np.sqrt(self.masses)
        balanced = scale[:, None] * self._impedance(dynamic_pressure, root) * scale
        left, _, right = np.linalg.svd(balanced)
        return scale * left[:, -1].conj(), scale * right[-1].conj()
