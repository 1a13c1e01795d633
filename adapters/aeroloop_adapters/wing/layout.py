"""Where the wing's members lie: three axes of mesh lines, and the shape that they map to."""

from itertools import pairwise

import numpy as np

from aeroloop.base.arrays import Floats, Ints
from aeroloop.base.errors import InputError, SolveError

from .aerofoil import blended
from .axis import Axis
from .outline import Outline
from .refinement import Refinement
from .settings import WingSettings

# Elements at density 1. Buckles are about as long as a panel is wide, and need two elements each.
PER_BAY = 6  # at least
PER_PANEL = 2
PER_CHORD = 12
PER_WEB = 3
PER_SUPPORT = 2.5
# A share of the chord. No panel that is narrower gets shorter elements.
NARROWEST = 0.002
# Stringers may take this much of the wing's depth from each side.
DEEPEST_STRINGER = 0.4
# kg/mm3 of the wing's whole volume: twice water's, so that batteries pass as fuel.
DENSEST_FUEL = 2e-6


class WingLayout:
    """The mesh lines of a wing.

    Attributes:
        span: In mm from the root.
        chord: In fractions of the chord.
        depth: 0 and 3 are the lower and upper skin; 1 and 2 the free edges of their stringers.
        flange: Across a stringer's flange, in mm at the root. None if it has none.
    """

    def __init__(self, wing: WingSettings, refinement: Refinement) -> None:
        self.wing, self._refinement = wing, refinement
        plan, spars, stringers = wing.planform, wing.spars, wing.stringers
        self.outline = Outline(plan)
        self.ribs = np.array(wing.ribs.stations) * plan.semi_span
        self.webs = np.linspace(spars.front, spars.rear, stringers.count + 2)
        breaks = wing.ribs.section_breaks
        self.section_breaks = range(2, len(self.ribs)) if breaks == "all" else breaks
        self.spar_flange = spars.flange / plan.root_chord
        self._check()
        first, last = wing.tank_ribs or (1, len(self.ribs))
        self.tank = self.ribs[first - 1], self.ribs[last - 1]
        self._check_fuel()
        # Rib flanges point outboard, except at the tip.
        self.rib_flanges = np.append(self.ribs[:-1], self.ribs[-1] - wing.ribs.flange)
        self.span = self._span_axis()
        self.chord = self._chord_axis()
        deepest = self._thickness(self.webs).max() * plan.root_chord
        bands = np.array([stringers.height, deepest - 2 * stringers.height, stringers.height])
        rows = np.array([0.5, PER_WEB, 0.5]) * refinement.in_depth
        self.depth = self._axis(np.arange(4.0), rows, bands)
        width = np.array([stringers.flange])
        self.flange = self._axis(np.append(0, width), np.array([0.5]), width) if width[0] else None

    def positions(self, chord: Floats, span: Floats, depth: Floats, across: Floats) -> Floats:
        """The points (N, 3) at these places on the axes: x downstream, y outboard and z up."""
        plan = self.wing.planform
        lower, upper = blended(self.wing, chord, span)
        lines = np.setdiff1d(self.chord.breaks, [0, 1])
        band = self.wing.stringers.height / plan.root_chord / self._thickness(lines)
        band = np.interp(chord, lines, np.minimum(band, DEEPEST_STRINGER))
        share = np.interp(depth, range(4), [0, 0, 1, 1])
        share += band * np.interp(depth, range(4), [0, 1, -1, 0])
        aft = chord + across / plan.root_chord
        return self.outline.points(aft, span, lower + share * (upper - lower))

    def mass_centres(self) -> Floats:
        """(masses, 3) where the point masses lie."""
        rows = [(mass.chord, mass.station, mass.height) for mass in self.wing.masses]
        chord, station, height = np.reshape(rows, (-1, 3)).T
        span = station * self.ribs[-1]
        return self.outline.points(chord, span, height / self.outline.chord(span))

    def chord_nodes(self) -> Floats:
        """Like `chord.nodes`, but the nose's are even in the square root of x, as its shape is."""
        nodes, lines = self.chord.nodes, self.chord.breaks
        rounded = np.interp(nodes, lines, np.sqrt(lines)) ** 2
        return np.where(nodes < self.wing.spars.front, rounded, nodes)

    def _axis(self, breaks: Floats, elements: Floats, lengths: Floats) -> Axis:
        mesh = self.wing.mesh
        counts = _at_least_one(elements * mesh.density) * (2 // mesh.order)
        patches = np.ceil(np.maximum(lengths / self.wing.stress_length - 1e-9, 1)).astype(int)
        return Axis(breaks, counts, patches, mesh.order)

    def _span_axis(self) -> Axis:
        support = self.wing.support
        flanges = [*self.rib_flanges, *(self.rib_flanges + self.wing.ribs.flange)]
        breaks = _merged(self.ribs, [*flanges, support], 1e-5 * self.ribs[-1])
        bay = np.searchsorted(self.ribs, breaks[1:]) - 1
        bays, per_bay = np.diff(self.ribs)[bay], elements_per_bay(self.wing)[bay]
        lengths, held = np.diff(breaks), breaks[1:] <= support
        elements = lengths * np.maximum(per_bay / bays, held * PER_SUPPORT / (support or np.inf))
        return self._axis(breaks, elements * self._refinement.along_span(breaks, bays), lengths)

    def _chord_axis(self) -> Axis:
        front, rear, ribs = self.webs[0], self.webs[-1], self.wing.ribs
        flanges = [front + self.spar_flange, rear - self.spar_flange]
        lines = self.webs if self.wing.skins == "box" else np.array([0, *self.webs, 1])
        breaks = _merged(lines, [*flanges, ribs.start, ribs.end], 1e-4)
        widths = np.diff(breaks)
        in_box = (breaks[1:] > front) & (breaks[:-1] < rear)
        elements = widths * np.where(in_box, PER_PANEL / (self.webs[1] - front), PER_CHORD)
        elements[0] = max(elements[0], 1)
        elements *= self._refinement.along_chord(breaks)
        return self._axis(breaks, elements, widths * self.wing.planform.root_chord)

    def _thickness(self, chord: Floats, span: float = 0) -> Floats:
        return np.asarray(np.diff(blended(self.wing, chord, span), axis=0)[0])

    def _check(self) -> None:
        wing, front, rear = self.wing, self.webs[0], self.webs[-1]
        chord, stations = wing.planform.root_chord, wing.ribs.stations
        _require(
            0.001 <= wing.ribs.start <= front < rear <= wing.ribs.end <= 0.999,
            "ribs.start, spars.front, spars.rear and ribs.end must follow in this order, "
            "inside the chord",
        )
        _require(
            len(stations) > 1 and (stations[0], stations[-1]) == (0, 1),
            "ribs.stations must start at 0 and end at 1",
        )
        _require(
            all(a < b for a, b in pairwise([1, *self.section_breaks, len(stations)])),
            f"ribs.section_breaks must rise, between ribs 1 and {len(stations)}",
        )
        _require(
            wing.planform.kink in (None, *stations),
            f"a rib must stand at the kink, so add {wing.planform.kink} to ribs.stations",
        )
        _require(
            not wing.tank_ribs or wing.tank_ribs[0] < wing.tank_ribs[1] <= len(stations),
            f"tank_ribs must be an inner and an outer rib, from 1 to {len(stations)}",
        )
        _require(2 * wing.ribs.flange < np.diff(self.ribs).min(), "ribs.flange fills half a bay")
        _require(wing.support <= self.ribs[-1], "the support is longer than the wing")
        pitch = (self.webs[1] - front) * chord
        _require(2 * self.spar_flange < rear - front, "the spars' flanges overlap")
        _require(wing.stringers.flange < pitch, "stringers.flange reaches the next web")
        _require(
            all(
                self._thickness(np.linspace(0.001, 0.999, 500), y).min() > 0
                for y in self.ribs[[0, -1]]
            ),
            "the aerofoil's upper surface is not above its lower one",
        )
        _require(
            not wing.stringers.count
            or wing.stringers.height
            <= DEEPEST_STRINGER * chord * self._thickness(self.webs[1:-1]).min(),
            f"stringers.height is over {DEEPEST_STRINGER:.0%} of the wing's depth",
        )

    def _check_fuel(self) -> None:
        section = self._thickness(np.linspace(0, 1, 100)).mean()
        chords = self.outline.chord(np.linspace(*self.tank, 100))
        volume = section * np.mean(chords**2) * np.ptp(self.tank)
        fuel = max([self.wing.fuel, *(case.fuel or 0 for case in self.wing.cases.values())])
        if fuel > DENSEST_FUEL * volume:
            raise InputError(
                f"fuel: {fuel:g} kg does not fit in a wing of {volume / 1e6:,.3g} litres. "
                "Give the fuel of one half of the wing, in kg."
            )


def elements_per_bay(wing: WingSettings) -> Floats:
    """At density 1, none is longer than it is wide in a skin panel, or than the webs are deep."""
    ribs = np.array(wing.ribs.stations) * wing.planform.semi_span
    bays, spars = np.diff(ribs), np.array([wing.spars.front, wing.spars.rear])
    if wing.mesh.per_bay:
        return np.full(len(bays), wing.mesh.per_bay)
    pitch = np.ptp(spars) / (wing.stringers.count + 1)
    middles = ribs[:-1] + bays / 2
    depths = np.array([np.ptp(blended(wing, spars, y), axis=0).mean() for y in middles])
    sizes = np.maximum(np.minimum(pitch / PER_PANEL, depths), NARROWEST)
    return np.asarray(np.maximum(bays / sizes / Outline(wing.planform).chord(middles), PER_BAY))


def _require(holds: object, otherwise: str) -> None:
    if not holds:
        raise SolveError(f"impossible geometry: {otherwise}.")


def _at_least_one(counts: Floats) -> Ints:
    return np.maximum(np.floor(counts + 0.5 + 1e-9), 1).astype(int)


def _merged(lines: Floats, more: list[float], tolerance: float) -> Floats:
    """Add lines, except those that would cut off a sliver."""
    for line in more:
        if np.abs(lines - line).min() > tolerance:
            lines = np.append(lines, line)
    return np.sort(lines)
