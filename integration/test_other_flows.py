"""A model doubts a warm start from another incidence, and none from its own flow."""

from dataclasses import replace

import pytest

import aeroloop

INCIDENCES = ["train_3.6", "train_4.4", "unforced_4.8", "train_5.2"]


def is_doubted(rom, run):
    return any("another flow" in doubt for doubt in rom.predict(run.excerpt(0, 64)).doubts)


@pytest.mark.parametrize("flow", ["buffet_section", "buffet_wing", "euler_wing"])
def test_only_scaled_pressure_is_doubted(shared, flow):
    runs = {path.stem: aeroloop.read_run(path) for path in (shared / "cfd" / flow).glob("*.h5")}
    rom = aeroloop.fit_rom([runs.pop("train")], "pod_linear", {"rank": 8})
    assert runs
    for run in runs.values():
        assert not is_doubted(rom, run)
        assert is_doubted(rom, replace(run, cp=0.95 * run.cp[:]))


@pytest.mark.parametrize("trained", ["train_3.6", "train_4.4", "train_5.2"])
def test_every_other_incidence_is_doubted_even_if_its_file_does_not_state_it(shared, trained):
    runs = {n: aeroloop.read_run(shared / f"cfd/buffet_incidence/{n}.h5") for n in INCIDENCES}
    runs = {name: replace(run, alpha_deg=None) for name, run in runs.items()}
    rom = aeroloop.fit_rom([runs[trained]], "pod_linear", {"rank": 8})
    assert [name for name, run in runs.items() if not is_doubted(rom, run)] == [trained]
