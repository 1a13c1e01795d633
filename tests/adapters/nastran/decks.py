"""Small decks, in mm, N and tonnes."""

from pathlib import Path

FRAME = Path(__file__).with_name("frame.bdf")
E, DENSITY, LENGTH, WIDTH = 70e3, 2.7e-9, 600, 200
METAL = ["MAT1,1,70000.,,0.,2.7-9", ",300."]
TRUSS = [
    *["GRID,1", "GRID,2,,0.,600.", "GRID,3,,800.", "SPC1,1,123,1,2", "FORCE,1,3,,30000.,0.,-1."],
    *["CROD,1,1,1,3", "CROD,2,2,2,3", "PROD,1,1,400.", "PROD,2,1,400."],
]


def grid(i, j):
    return 100 * i + j + 1


def write(path, *cards, control=("SOL 101", "CEND", "SPC = 1", "LOAD = 1")):
    path.write_text("\n".join([*control, "BEGIN BULK", *cards, "ENDDATA", ""]))
    return path


def plate(rows=12, columns=4, triangles=0):
    """A cantilever along x: PSHELL 1 inboard and 2 outboard, and its last rows as triangles."""
    cards = [f"SPC1,1,123456,1,THRU,{columns + 1}"]
    for i in range(rows + 1):
        cards += [
            f"GRID,{grid(i, j)},,{LENGTH * i / rows},{WIDTH * j / columns},0."
            for j in range(columns + 1)
        ]
    for i in range(rows):
        for j in range(columns):
            a, b, c, d = grid(i, j), grid(i + 1, j), grid(i + 1, j + 1), grid(i, j + 1)
            own = 1 + (2 * i >= rows)
            if i < rows - triangles:
                cards.append(f"CQUAD4,{a},{own},{a},{b},{c},{d}")
            else:
                cards += [f"CTRIA3,{a},{own},{a},{b},{c}", f"CTRIA3,{a + 50},{own},{a},{c},{d}"]
    return cards


def uniform_plate(**mesh):
    return [*METAL, "PSHELL,1,1,4.,1,,1", "PSHELL,2,1,4.,1,,1", *plate(**mesh)]


def stiffened_panel(path):
    """Every kind of element, link, mass and load that a deck may have."""
    spine = [(grid(i, 2), grid(i + 1, 2)) for i in range(12)]
    return write(
        path,
        *["MAT1,1,70000.,,.3,2.7-9", ",300.", *plate(triangles=4)],
        *["PSHELL,1,1,4.,1,,1,,1.-9", "PSHELL,2,1,3.,1,1.5,1", "PROD,5,1,10."],
        *["PBAR,3,1,60.,2000.,500.,300.,1.-8", ",10.,1.5,10.,-1.5,-10.,1.5,-10.,-1.5", ",.8,.8"],
        *(f"CBAR,{5000 + a},3,{a},{b},0.,0.,1.\n,,,0.,0.,10.,0.,0.,10." for a, b in spine),
        *(f"CROD,{7000 + a},5,{a - 2},{b - 2}" for a, b in spine),
        *["GRID,9001,,630.,100.,0.", "RBE2,9001,9001,123456,1201,THRU,1205"],
        *["CORD2R,5,,0.,0.,0.,0.,.6,.8", ",1.,0.,0.", "GRID,9002,,630.,100.,-30.,5"],
        *["SPC,1,9002,12456", "CBUSH,9002,4,9001,9002,1.,0.,0.", "PBUSH,4,K,5.,9.,3.,1.+3,2.+4"],
        *["CONM2,9003,9001,,1.-3,10.,20.,30.", ",3.,.5,2.,0.,0.,4."],
        *["GRID,9004,,300.,90.,20.", "RBE3,9004,,9004,123456,1.,123,501,505\n,701,705"],
        *["CONM2,9005,9004,,2.-4", "FORCE,1,9001,,1.,-1500.,50.,-20."],
        *["MOMENT,1,9001,,2000.,1.", "PLOAD4,1,1,-.0005,,,,THRU,1200", "GRAV,1,,9810.,,,-1."],
    )
