"""The pressure of a flow solution as forces on the wing."""

import numpy as np

from aeroloop.aeroelastic.planform.frame import Frame
from aeroloop.aeroelastic.planform.planform import Planform
from aeroloop.aeroelastic.planform.sides import area_vectors
from aeroloop.aeroelastic.spline.thin_plate import Spline
from aeroloop.base.arrays import Floats
from aeroloop.base.errors import InputError
from aeroloop.data.run import blocks
from aeroloop.data.series import Series
from aeroloop.data.surface import Surface
from aeroloop.data.units import factor
from aeroloop.io.frames import naming
from aeroloop.io.loading import read_series

from .cases import Cfd
from .layout import WingLayout
from .load_paths import AppliedLoads
from .outline import Outline

MPA_PER_PA = 1e-6
# The spline's own. On the ribs alone it would miss the bending moment of a wing with few of them.
STATIONS = 101
# How far the surface may be from the wing: in span, and in root chords at its edges and anywhere.
SPAN_TOLERANCE, EDGE_TOLERANCE, FARTHEST = 0.05, 0.08, 0.5


def surface_loads(cfd: Cfd, outline: Outline) -> AppliedLoads:
    """The forces on the points of the surface that lie outboard of the root, in the wing's axes."""
    options = {"geometry": cfd.grid, **cfd.reader}
    if "reference_pressure" in options:
        options.setdefault("dynamic_pressure", cfd.dynamic_pressure)
    series = read_series(cfd.file, **options)
    with naming(cfd.file):
        if series.surface is None:
            raise InputError("it has no coordinates. Give the surface as `grid`.")
        cp, which = _coefficient(series, cfd.snapshot)
        planform = _placed(series.surface, cfd)
        points, triangles = planform.points, planform.triangles
        triangles = triangles[points[triangles, 1].mean(axis=1) > 0]
        areas, used = np.zeros_like(points), np.unique(triangles)
        np.add.at(areas, triangles, area_vectors(points, triangles)[:, None] / 3)
        _check_fit(planform, points[used], outline)
        if abs(areas[:, 2].sum()) > abs(areas[:, 2]).sum() / 10:
            raise InputError("it has only one side of the wing. Export both.")
    forces = -MPA_PER_PA * cfd.dynamic_pressure * (cp[:, None] * areas)[used]
    origin = f"{which} of {cfd.file.name} at {cfd.dynamic_pressure:g} Pa"
    return AppliedLoads(points[used], forces, np.zeros_like(forces), origin)


def splined(loads: AppliedLoads, layout: WingLayout) -> AppliedLoads:
    """The same loads along both spars, by the transpose of the thin-plate spline."""
    span = np.linspace(0, layout.ribs[-1], STATIONS)
    nodes = np.vstack([layout.outline.points(x, span) for x in layout.webs[[0, -1]]])
    spline = Spline(nodes, loads.points, rotations=True, dimension=2)
    return AppliedLoads(nodes, *spline.gather(loads.forces))


def _coefficient(series: Series, snapshot: int | None) -> tuple[Floats, str]:
    count = series.cp.shape[0]
    if not count:
        raise InputError(series.lack or "it holds no pressure. Give a flow solution.")
    if snapshot is None:
        last, which = count - 1, "the pressure" if count == 1 else f"the mean of {count} snapshots"
        cp = np.sum([block.sum(axis=0, dtype=float) for _, block in blocks(series.cp)], 0) / count
    elif -count <= snapshot < count:
        last = snapshot % count
        cp, which = series.cp[last : last + 1][0].astype(float), f"snapshot {last}"
    else:
        raise InputError(f"it has no snapshot {snapshot}. Choose from 0 to {count - 1}.")
    predicted = series.predicted_from is not None and last >= series.predicted_from
    return cp, which + " (predicted)" * predicted + " (synthetic)" * series.synthetic


def _placed(surface: Surface, cfd: Cfd) -> Planform:
    frame = Frame.of(surface, aft=cfd.aft, up=cfd.up)
    points = (
        frame.turned(surface.points - cfd.origin) * factor(cfd.units, "length", "mm") / cfd.scale
    )
    # A port wing is mirrored. Of a full span, the side that holds the origin counts.
    low, high, root = points[:, 1].min(), points[:, 1].max(), cfd.origin[frame.columns[1]]
    if high < -low / 3 or (root < 0 and min(high, -low) > max(high, -low) / 3):
        points[:, 1] *= -1
    return Planform(Surface(points, surface.cells), Frame((0, 1, 2), (1, 1, 1)))


def _check_fit(planform: Planform, points: Floats, outline: Outline) -> None:
    plan, reach = outline.plan, planform.y.max()
    if abs(reach / plan.semi_span - 1) > SPAN_TOLERANCE:
        raise InputError(
            f"the surface reaches {reach:.5g} mm from the root, the wing {plan.semi_span:g} mm. "
            "Set its `units`, its `scale`, or the `origin` at which the root's leading edge lies."
        )
    span = np.linspace(0.1, 0.9, 9) * plan.semi_span
    theirs = np.array(planform.edges_at(span))
    ours = np.array([outline.points(edge, span)[:, 0] for edge in (0, 1)])
    if (gaps := abs(theirs - ours).max(axis=0)).max() > EDGE_TOLERANCE * plan.root_chord:
        at = gaps.argmax()
        raise InputError(
            f"{span[at]:.0f} mm from the root, the surface's chord runs from x = "
            f"{theirs[0, at]:.0f} to {theirs[1, at]:.0f} mm and the wing's from {ours[0, at]:.0f} "
            f"to {ours[1, at]:.0f} mm. Set `origin` or `aft`, or correct the planform."
        )
    if (gap := outline.distances(points).max()) > FARTHEST * plan.root_chord:
        raise InputError(
            f"part of the surface lies {gap:.0f} mm from the wing. Set `origin`, or keep the wing "
            "alone with `reader.markers`."
        )
