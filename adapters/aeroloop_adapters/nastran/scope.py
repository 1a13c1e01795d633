"""What a deck may hold. Anything that is not listed here is refused by name."""

from collections.abc import Mapping, Sequence

from aeroloop.base.errors import InputError

from .bulk import Card

ELSEWHERE = (
    "To size this deck as it is, let the `command` solver fill it in as a template and run your "
    "own program on it (docs/own-solver.md)."
)
SHELLS = ("CQUAD4", "CQUADR", "CTRIA3", "CTRIAR")
LOADS = ("LOAD", "FORCE", "MOMENT", "PLOAD2", "PLOAD4", "GRAV")
# The cards that are read, and how many fields each can have. 0 is any number.
READ = {
    **{"GRID": 8, "GRDSET": 8, "PARAM": 3, "MAT1": 12},
    **{f"CORD{n}{kind}": size for n, size in ((1, 8), (2, 11)) for kind in "RCS"},
    **{"CQUAD4": 14, "CQUADR": 14, "CTRIA3": 13, "CTRIAR": 13, "PSHELL": 11},
    **{"CROD": 4, "CONROD": 8, "PROD": 6, "CBAR": 16, "PBAR": 19, "PBARL": 0},
    **{"CBUSH": 13, "PBUSH": 0, "CONM2": 14, "RBE2": 0, "RBE3": 0},
    **{"SPC": 7, "SPC1": 0, "SPCADD": 0, "DESVAR": 7, "DVPREL1": 0, "DLINK": 0},
    **{"LOAD": 0, "FORCE": 7, "MOMENT": 7, "PLOAD2": 0, "PLOAD4": 14, "GRAV": 7},
}
# Fields that must be blank or zero.
_QUAD = {7: "an offset (ZOFFS)"} | dict.fromkeys(range(10, 14), "its own thicknesses (T1 to T4)")
_TRIANGLE = {6: "an offset (ZOFFS)"} | dict.fromkeys(
    range(10, 13), "its own thicknesses (T1 to T3)"
)
BLANK = {
    **{"CQUAD4": _QUAD, "CQUADR": _QUAD, "CTRIA3": _TRIANGLE, "CTRIAR": _TRIANGLE},
    **{"GRID": {7: "a superelement (SEID)"}, "GRDSET": {7: "a superelement (SEID)"}},
    "PSHELL": {10: "coupling of stretching and bending (MID4)"},
    "PBAR": {18: "a product of inertia (I12)"},
    "SPC": dict.fromkeys((3, 6), "an enforced displacement (D)"),
    "DESVAR": {6: "discrete values (DDVAL)"},
}
# These act on no linear analysis of the structure. The notes of every answer name those found.
WITHOUT_EFFECT = """
    EIGR EIGRL EIGB PLOTEL SET1 SET2 SET3 USET USET1 ECHOON ECHOOFF MDLPRM NLPARM TABDMP1 DRESP1
    DRESP2 DCONSTR DCONADD DSCREEN DOPTPRM DEQATN DTABLE DVGRID AERO AEROS AEFACT AELIST AELINK
    AESTAT AESURF AECOMP MONPNT1 CAERO1 CAERO2 PAERO1 PAERO2 SPLINE1 SPLINE2 SPLINE4 SPLINE5 MKAERO1
    MKAERO2 FLFACT FLUTTER TRIM
""".split()  # noqa: SIM905 (a word a line is harder to read)
# These steer Nastran's output, its numerical methods, or analyses that are not run here.
HARMLESS_PARAMETERS = """
    POST POSTEXT OGEOM OMACHPR OMID OUGCORD OIBULK PATVER PRTMAXIM PRGPST PRTRESLT GRDPNT GPECT EST
    NOCOMPS SRCOMPS CURV DDRMM SPARSEDR TINY UNITSYS XFLAG DBALL DBCDIAG NEWSEQ CHECKOUT WTMASS
    AUTOSPC AUTOMSET AUTOSPCR EPZERO EPPRT MAXRATIO BAILOUT K6ROT SNORM SNORMPRT COUPMASS FOLLOWK G
    W3 W4 KDAMP ALPHA1 ALPHA2 LMODES LFREQ HFREQ RESVEC AUNITS VREF OPPHIPA OPGEOM OPGTKG DESPCH
    DESPCH1 NASPRT OPTEXIT SOFTEXIT CDIF DSNOKD SOLLIB SPARSE_FLAVOR PRTF06 PRTOP2
""".split()  # noqa: SIM905 (a word a line is harder to read)
# These are harmless only when they are off: 0 or less.
SWITCHES = ("LGDISP", "BUCKLE")


def unsupported(card: Card, what: str) -> InputError:
    return card.error(f"has {what}, which aeroloop does not model. {ELSEWHERE}")


def check_scope(named: Mapping[str, Sequence[Card]]) -> None:
    if unknown := [found for name, found in named.items() if name not in (*READ, *WITHOUT_EFFECT)]:
        listed = "; ".join(
            f"{same[0].name} ({len(same)}, from line {same[0].lines[0].number} of "
            f"{same[0].lines[0].path.name})"
            for same in unknown[:12]
        )
        raise InputError(f"aeroloop does not model these cards: {listed}. {ELSEWHERE}")
    for name, size in READ.items():
        for card in named.get(name, ()):
            if size and (extra := "".join(card.fields[size:])):
                raise unsupported(card, f"more than {size} fields ({extra[:16]})")
            for index, what in BLANK.get(name, {}).items():
                if card.real(index):
                    raise unsupported(card, what)


def check_parameters(cards: Sequence[Card]) -> None:
    for card in cards:
        name = card.text(0)
        off = name in SWITCHES and card.real(1) <= 0
        if not (off or name in HARMLESS_PARAMETERS or (name == "INREL" and not card.real(1))):
            raise card.error(
                f"is not modelled by aeroloop. Remove it if it changes no result. {ELSEWHERE}"
            )
