"""Studies of both jobs meet real faults, in real processes."""

import os
import random
import resource
import signal
import time

import psutil
import pytest

from integration.studies import KILLS, Buffet, Sizing, ended, wait_for

both_jobs = pytest.mark.parametrize("job", [Sizing, Buffet])


@pytest.mark.parametrize(
    ("job", "workers", "settings"),
    [
        (Sizing, 1, {}),
        (Sizing, 2, {"optimizer__plugin": "pso", "search__policy": "verify", "search__budget": 30}),
        (Buffet, 2, {}),
    ],
    ids=["trust_region", "pso on two workers", "a sweep on two workers"],
)
def test_killed_at_random_it_ends_as_an_unbroken_study(tmp_path, job, workers, settings):
    rng, argument, kills = random.Random(0), f"--workers={workers}", 0
    unbroken = job(tmp_path / "unbroken", **settings)
    unbroken.run(argument)
    total = unbroken.summary()["solver_calls"]
    while kills < KILLS // 2:
        study, hits = job(tmp_path / f"killed {kills}", **settings), 0
        while kills < KILLS // 2 and len(study.calls()) < total:
            goal = min(len(study.calls()) + rng.randint(1, 4), total)
            with study.start(argument) as process:
                wait_for(lambda: len(study.calls()) >= goal or process.poll() is not None)  # noqa: B023
                time.sleep(rng.uniform(0, 0.06))
                family = psutil.Process(process.pid).children(recursive=True)
                process.kill()
            for member in family:
                wait_for(lambda member=member: ended(member.pid))
            kills, hits = kills + 1, hits + 1
        study.run(argument)
        assert study.result() == unbroken.result()
        assert {design for _, design in study.calls()} == {design for _, design in unbroken.calls()}
        assert len(study.calls()) <= total + hits * workers


@pytest.mark.parametrize(("job", "workers"), [(Sizing, 1), (Sizing, 2), (Buffet, 1)])
def test_a_second_run_is_refused_and_ctrl_c_stops_cleanly(tmp_path, job, workers):
    # With the search left open, a study's first call would be made alone.
    chosen = {"optimizer__plugin": "trust_region"} if job is Sizing else {}
    study = job(tmp_path, "time.sleep(100)", **chosen)
    with study.start(f"--workers={workers}") as process:
        wait_for(lambda: len(study.calls()) == workers)
        assert "in use by another" in study.run(status=2)
        os.killpg(process.pid, signal.SIGINT)
        output = process.communicate(timeout=60)[0]
    assert (process.returncode, "resume" in output, "Traceback" in output) == (130, True, False)
    wait_for(lambda: all(ended(pid) for pid, _ in study.calls()))


@both_jobs
def test_a_solver_that_hangs_crashes_writes_rubbish_and_leaves_children(tmp_path, job):
    fault = """
child = subprocess.Popen(["sleep", "100"], start_new_session=True)
print(child.pid, file=log.with_name("children").open("a"), flush=True)
if call == 2: time.sleep(100)
if call == 3: os.abort()
if call == 4: a = float("nan")
if call == 5: sys.exit(open("outputs.json", "w").write('{"mass": 1, "stre') and 0)
"""
    if job is Sizing:
        study = job(tmp_path, fault, solver__timeout=2, search__budget=20)
        study.run()
        assert study.summary()["failed_calls"] == 4
        assert study.summary()["best"]["outputs"]["mass"] < 5.4
        reasons, nan = (study.out / "calls.csv").read_text(), "NaN"
    else:
        study = job(tmp_path, fault, solver__timeout=2)
        study.run(status=1)
        assert [case["result"] for case in study.summary()["sweep"]] == [None] * 4
        reasons, nan = str(study.summary()["failures"]), "finite"
    assert all(cause in reasons for cause in ("time limit", "status -6", nan, "unfinished"))
    assert all(ended(int(pid)) for pid in (tmp_path / "children").read_text().split())


@both_jobs
def test_a_lost_licence_pauses_and_blames_no_question(tmp_path, job):
    fault = """
if log.with_name("down").exists() and call > 2:
    sys.exit("FlexNet Licensing error:-5,357")
"""
    study = job(tmp_path, fault, execution__retry_delay=0.01)
    (tmp_path / "down").touch()
    output = study.run(status=1)
    assert (output.count("Trying again"), "Paused" in output) == (3, True)
    (tmp_path / "down").unlink()
    assert "failed" not in study.run()
    assert len(study.calls()) == study.summary()["solver_calls"] + 4


@pytest.mark.parametrize(("job", "room"), [(Sizing, 100_000), (Buffet, 50_000), (Buffet, 200_000)])
def test_a_disk_that_fills_up_loses_no_call(tmp_path, job, room):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    study = job(tmp_path)
    assert "free space" in study.run(status=2, preexec_fn=limit)
    assert study.calls()
    study.run()
    assert len(study.calls()) <= study.summary()["solver_calls"] + 1


@both_jobs
def test_a_read_only_folder_is_refused_before_any_call(tmp_path, job):
    study = job(tmp_path)
    study.out.mkdir(mode=0o500)
    as_a_plain_user = ["setpriv", "--bounding-set=-dac_override"] * (os.geteuid() == 0)
    assert "permissions" in study.run(status=2, wrapper=as_a_plain_user)
    assert not study.calls()


@both_jobs
def test_an_edited_script_reuses_nothing_and_loses_nothing(tmp_path, job):
    counts = []
    for fault in ("", "a *= 1.001", ""):
        study = job(tmp_path, fault)
        study.run()
        counts.append((len(study.calls()), study.summary()["solver_calls"]))
    (first, _), (second, again), (third, _) = counts
    assert second == first + again == third


def test_a_script_edited_in_mid_run_pauses_the_study(tmp_path):
    fault = "if call == 3: open(sys.argv[0], 'a').write('# edited')"
    assert "solve.py was changed" in Sizing(tmp_path, fault).run(status=1)


@pytest.mark.parametrize(
    ("job", "key", "named"),
    [
        (Sizing, "search.budget=100001", "search.budget"),
        (Sizing, "variables.a.values=[" + "1," * 10_001 + "]", "variables.a.values"),
        (Buffet, "excitation.steps=200001", "excitation.steps"),
        (Buffet, "sweep.frequencies=[1e-9]", "at most 200,000"),
        (Buffet, "sweep={amplitudes=[" + "0.01," * 100 + "], periods=1000}", "the limit is"),
    ],
    ids=["budget", "gauges", "excitation", "one case", "all cases"],
)
def test_oversized_studies_are_refused_under_a_memory_cap(tmp_path, job, key, named):
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))

    assert named in job(tmp_path).run(f"--set={key}", status=2, preexec_fn=limit)
