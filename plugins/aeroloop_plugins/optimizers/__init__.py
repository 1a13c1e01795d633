"""Optimizers."""

from pydantic import Field

from aeroloop import Plugin, Settings, hookimpl


class TrustRegionSettings(Settings):
    radius: float = Field(0.4, gt=0, le=1)
    """The first half-width of the region, as a share of each variable's range."""
    tolerance: float = Field(2e-4, ge=0)
    """Stop when the model promises less than this share of the objective."""


class SwarmSettings(Settings):
    particles: int | None = Field(None, ge=2, le=10_000)
    """Default: 40 on a surrogate, and fewer on a small budget of solver calls."""


class EvolutionSettings(Settings):
    population: int | None = Field(None, ge=4, le=10_000)
    """At the start; it shrinks to 4. Default: up to 18 for each variable, as the budget allows."""


@hookimpl
def aeroloop_optimizers() -> list[Plugin]:
    return [
        Plugin(
            "trust_region",
            "Proposes on the surrogate, solves and refits. Needs the fewest solver calls.",
            f"{__name__}.trust_region:TrustRegion",
            TrustRegionSettings,
        ),
        Plugin("pso", "Particle swarm.", f"{__name__}.swarm:ParticleSwarm", SwarmSettings),
        Plugin(
            "lshade",
            "Adaptive differential evolution with a shrinking population.",
            f"{__name__}.evolution:LShade",
            EvolutionSettings,
        ),
    ]
