"""States in words what was solved, so that users can check it against their own figures."""

import numpy as np

from aeroloop.data.shell_model import MM_PER_M, SizedModel, rigid_motions

from .settings import WingSettings

REACTIONS = "force ({}, {}, {}) N and moment ({}, {}, {}) N m"


def describe_wing(wing: WingSettings) -> str:
    plan, material = wing.planform, wing.material
    facts = [f"semi-span {plan.semi_span:g} mm", f"sweep {plan.sweep:g} degrees"]
    facts += [f"kink at {plan.kink:.1%}"] if plan.kink else []
    facts += [f"twist {plan.twist:g} degrees"] * bool(plan.twist)
    facts += ["skins on the box only"] * (wing.skins == "box")
    facts += [f"spars held over {wing.support:g} mm" if wing.support else "root clamped"]
    facts += [f"{wing.fuel:g} kg of fuel"]
    facts += [f"{sum(mass.kg for mass in wing.masses):g} kg of point masses"] * bool(wing.masses)
    facts += [f"modulus {material.modulus:g} MPa", f"yield {material.yield_stress:g} MPa"]
    return ", ".join([*facts, f"stress averaged over {wing.stress_length:.3g} mm"])


def describe_resultants(wing: WingSettings, sized: SizedModel) -> dict[str, str]:
    """Each case's resultants. The reactions are those that balance the loads."""
    model, notes = sized.model, {}
    metres = (model.quads.points - [wing.planform.root_chord / 4, 0, 0]) / MM_PER_M
    totals = np.tensordot(sized.forces, rigid_motions(metres), ((1, 2), (1, 2)))
    totals[:, 3:] += sized.moments.sum(axis=1) / MM_PER_M
    for (name, case), total in zip(model.cases.items(), totals, strict=True):
        weight = case.acceleration[2] * (sized.mass + np.sum(case.masses)) + 0
        suffix = f"_{name}" * (len(model.cases) > 1)
        notes[f"total_load{suffix}"] = (
            f"{total[2]:.6g} N upwards: {total[2] - weight:.6g} N applied "
            f"and {weight:.6g} N of weight"
        )
        notes[f"root_moment{suffix}"] = (
            f"{total[3]:.6g} N m in bending and {total[4]:.6g} N m nose up, "
            "about the root's quarter chord"
        )
        held = [f"{x:.6g}" for x in np.where(abs(total) > 1e-9 * abs(total).max(), -total, 0)]
        notes[f"reactions{suffix}"] = REACTIONS.format(*held)
    return notes
