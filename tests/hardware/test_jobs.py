"""Jobs under faults: nothing is paid for twice, and nothing paid for is lost."""

import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import perceval as pcvl
import pytest

from bosonlab import hardware
from bosonlab.hardware.journal import Journal
from cloud_standin import PLATFORM, TOKEN, StandIn
from goodness import p_value
from hardware_models import bare, row_chances, tiled


def resumed(job, cloud):
    return hardware.resume(job.path, token=TOKEN, url=cloud.url)


def tiles_sent(cloud):
    return [int(job.name.rpartition("-")[2]) for job in cloud.jobs.values()]


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_a_resumed_job_sends_the_waiting_tiles_within_the_cap(cloud, device):
    model = tiled(5)
    plan = hardware.plan(model, device, 3000)
    job = plan.submit(rng=0)
    assert tiles_sent(cloud) == [0, 1]
    assert all(job_id in job.path.read_text() for job_id in cloud.jobs)
    assert hardware.saved_jobs()[["state", "path"]].to_numpy().tolist() == [["running", job.path]]
    result = hardware.resume(job.path, token=TOKEN).result()  # the saved address is the stand-in's
    assert tiles_sent(cloud) == [0, 1, 2, 3, 4]
    assert sum(sent.payload["max_shots"] for sent in cloud.jobs.values()) == plan.max_shots
    assert p_value(result.bits, row_chances(model, 0.9)) > 1e-4
    cloud.requests.clear()
    assert np.array_equal(hardware.resume(job.path).result().bits, result.bits)  # with no token
    assert not cloud.requests


def test_submitting_a_plan_again_pays_once(cloud, device):
    plan = hardware.plan(bare(), device, 10)
    with ThreadPoolExecutor(3) as pool:
        jobs = list(pool.map(lambda _: plan.submit(), range(3)))
    assert plan.submit() is jobs[0] is jobs[1] is jobs[2]
    assert cloud.count("create") == 1


def test_threads_that_resume_one_job_send_each_tile_once(cloud, device):
    job = hardware.plan(tiled(8), device, 50).submit()
    with ThreadPoolExecutor(4) as pool:
        rows = list(pool.map(lambda _: resumed(job, cloud).result().bits.tolist(), range(4)))
    assert tiles_sent(cloud) == list(range(8))
    assert rows == rows[:1] * 4


def test_a_process_that_dies_while_sending_blocks_others_and_its_tile_is_not_sent_again(cloud, device):
    job = hardware.plan(tiled(4), device, 50).submit()
    cloud.faults["create"] = [answer := threading.Event()]
    script = "import sys, bosonlab as bl; bl.hardware.resume(sys.argv[1], token=sys.argv[2], url=sys.argv[3]).result()"
    other = subprocess.Popen([sys.executable, "-c", script, job.path, TOKEN, cloud.url])
    try:
        wait_until(lambda: len(cloud.jobs) == 3)
        with pytest.raises(TimeoutError):
            job.result(timeout=0)
    finally:
        other.kill()
        other.wait()
        answer.set()
    status = job.status()
    assert (status.state, tiles_sent(cloud)) == ("unconfirmed", [0, 1, 2])
    job_id, sent = list(cloud.jobs.items())[2]
    assert sent.name in status.message
    job.attach(2, job_id)
    assert len(job.result().bits) == 50
    assert tiles_sent(cloud) == [0, 1, 2, 3]


def test_an_interrupt_while_sending_still_saves_the_id_and_sends_no_more(cloud, device, monkeypatch):
    def interrupted(*_):
        wait_until(lambda: cloud.jobs)
        raise KeyboardInterrupt

    cloud.faults["create"] = [answer := threading.Event()]
    monkeypatch.setattr(hardware.jobs, "wait", interrupted)
    with pytest.raises(KeyboardInterrupt):
        hardware.plan(tiled(), device, 10).submit()
    answer.set()
    journal = Journal(hardware.saved_jobs()["path"][0])
    wait_until(lambda: Journal(journal.path).runs[0].ticket)
    with journal.locked():
        assert [run.ticket for run in journal.runs] == [*cloud.jobs, None, None]


@pytest.mark.parametrize("fault", [500, 503, 408, "drop", ("after", 502), ("after", "drop"), ("after", "garbage")])
def test_a_send_with_no_clear_answer_is_never_repeated(cloud, device, fault):
    cloud.faults["create"] = [None, fault]
    plan = hardware.plan(tiled(), device, 50)
    with pytest.warns(UserWarning, match="no id came back"):
        job = plan.submit()
    with pytest.raises(hardware.HardwareError, match=r"Tile 1 was sent but no id came back"):
        resumed(job, cloud).result()
    assert cloud.count("create") == 2
    assert job.status().tiles["samples"].tolist() == [50, 0, 0]
    cloud.places = 3
    rest = job.plan_rest()
    assert rest.table["samples"].tolist() == [0, 50, 50]
    assert len(rest.submit().result().bits) == 50
    assert cloud.count("create") == 4


def test_attach_takes_only_a_new_id_that_the_provider_knows(cloud, device):
    cloud.faults["create"] = [None, ("after", "drop")]
    with pytest.warns(UserWarning, match="no id came back"):
        job = hardware.plan(tiled(2), device, 10).submit()
    first, second = cloud.jobs
    for tile, job_id in [(0, second), (1, first), (1, "mistyped"), (2, second)]:
        with pytest.raises((ValueError, hardware.HardwareError)):
            job.attach(tile, job_id)
    assert job.attach(1, second).state == "completed"


def test_a_send_that_plainly_made_no_job_is_tried_again(cloud, device):
    cloud.faults["create"] = [429, 429]
    assert len(hardware.plan(bare(), device, 10).submit().result().bits) == 10
    assert (cloud.count("create"), len(cloud.jobs)) == (3, 1)


def test_a_refused_connection_leaves_the_tile_waiting(monkeypatch):
    server = StandIn()
    device = hardware.connect(PLATFORM, token=TOKEN, url=server.url)
    plan = hardware.plan(bare(), device, 10)
    server.close()
    monkeypatch.setattr(device, "obstacle", lambda: None)
    assert plan.submit().status().state == "waiting"


def test_losing_the_last_place_in_the_queue_only_delays(cloud, device, monkeypatch):
    job, answers = hardware.plan(tiled(), device, 10).submit(), iter([1, 0])
    cloud.paused = True
    monkeypatch.setattr(device, "_room", lambda: next(answers))
    assert "queue on qpu:belenos is full" in job.status().message
    assert Journal(job.path).runs[2].state == "waiting"


@pytest.mark.parametrize(
    ("trouble", "words"),
    [
        ({"status": "maintenance"}, "maintenance.*Nothing was sent"),
        ({"places": 0}, "queue.*is full.*Nothing was sent"),
        ({"token": "another"}, "refused the token"),
        ({"faults": {"platform": [], "queue": [], "create": [402]}}, "refused the request.*Nothing was spent"),
    ],
)
def test_a_submit_that_cannot_start_says_why_and_can_be_tried_again(cloud, device, trouble, words):
    plan = hardware.plan(tiled(), device, 10)
    vars(cloud).update(trouble)
    with pytest.raises(hardware.HardwareError, match=words):
        plan.submit()
    assert not cloud.jobs
    assert hardware.saved_jobs().empty
    cloud.reset()
    assert len(plan.submit().result().bits) == 10


def test_maintenance_and_an_expired_token_in_the_middle_lose_nothing(cloud, device):
    job = hardware.plan(tiled(), device, 10).submit()
    cloud.status = "maintenance"
    wait_until(lambda: job.status().state == "waiting")
    with pytest.raises(TimeoutError, match=r"still \w+.*resume"):
        job.result(timeout=0.05)
    assert "maintenance" in job.status().message
    cloud.status, cloud.token = "available", "a-new-token"
    with pytest.raises(hardware.TokenError):
        job.result()
    assert job.counts["count"].sum() == 20
    assert len(hardware.resume(job.path, token="a-new-token", url=cloud.url).result().bits) == 10
    assert tiles_sent(cloud) == [0, 1, 2]


def test_polling_survives_every_passing_fault(cloud, device):
    job = hardware.plan(tiled(), device, 10).submit()
    cloud.faults["status"] = [429] * 8 + [500, 503, "drop", "garbage"]
    cloud.faults["result"] = [429, 502, "drop", "garbage"]
    cloud.faults["queue"] = [503, "drop"]
    assert len(job.result().bits) == 10
    assert tiles_sent(cloud) == [0, 1, 2]
    assert not any(cloud.faults.values())


def test_pauses_grow_to_a_limit_and_end_at_the_deadline(monkeypatch):
    pauses = []
    clock = type("Clock", (), {"sleep": pauses.append, "monotonic": lambda: sum(pauses)})
    monkeypatch.setattr(hardware.device, "time", clock)
    assert list(hardware.device.attempts(200))[-1] == 0
    assert pauses[:-1] == sorted(pauses[:-1])
    assert (max(pauses), sum(pauses)) == (30, pytest.approx(200))
    pauses.clear()
    list(hardware.device.attempts(1, progress=lambda: len(pauses) // 3))
    assert max(pauses) == pytest.approx(min(pauses[:-1]) * 1.5**2)


def test_the_deadline_holds_while_the_provider_hangs(cloud, device):
    job = hardware.plan(bare(), device, 10).submit()
    cloud.faults["status"] = [answer := threading.Event()]
    with pytest.raises(TimeoutError, match="slow to answer"):
        job.result(timeout=0)
    answer.set()
    assert len(job.result().bits) == 10


def test_cancel_stops_what_runs_sends_no_more_and_keeps_what_is_done(cloud, device):
    cloud.paused = True
    job = hardware.plan(tiled(4), device, 10).submit()
    cloud.finish(cloud.unfinished()[0])
    cloud.faults["cancel"] = [None, 503, "drop"]
    assert resumed(job, cloud).cancel().state == "cancelled"
    assert [sent.status for sent in cloud.jobs.values()] == ["completed", "canceled"]
    with pytest.raises(hardware.HardwareError, match="cancelled"):
        job.result()
    assert job.counts.groupby("tile")["count"].sum().to_dict() == {0: 10}
    assert tiles_sent(cloud) == [0, 1]


def test_a_failed_tile_holds_the_others_and_its_partial_counts_are_kept(cloud, device):
    model = tiled(4)
    job = hardware.plan(model, device, 2000).submit()
    cloud.finish(cloud.unfinished()[0], "error", share=0.25, message="laser tripped")
    cloud.faults["result"] = [503, None, "drop", 429]
    with pytest.raises(hardware.HardwareError, match=r"tile 0 as failed \(laser tripped\)"):
        job.result()
    assert tiles_sent(cloud) == [0, 1]
    result = job.plan_rest().submit(rng=0).result()
    assert [sent.payload["max_samples"] for sent in cloud.jobs.values()][2:] == [1500, 2000, 2000]
    assert p_value(result.bits, row_chances(model, 0.9)) > 1e-4


def test_a_dim_device_gives_fewer_rows_and_says_so(cloud, device):
    cloud.noise = pcvl.NoiseModel(transmittance=0.01, indistinguishability=0.9)
    job = hardware.plan(tiled(), device, 1000).submit()
    with pytest.warns(UserWarning, match="Too few samples.*plan_rest"):
        result = job.result()
    assert len(result.bits) == min(sum(sent.counts.values()) for sent in cloud.jobs.values()) < 1000


def test_a_dark_device_is_not_sent_more_tiles(cloud, device):
    cloud.noise = pcvl.NoiseModel(transmittance=1e-7)
    with pytest.raises(hardware.HardwareError, match="Too few samples: tile 0 gave 0"):
        hardware.plan(tiled(4), device, 10).submit().result()
    assert tiles_sent(cloud) == [0, 1]


@pytest.mark.parametrize(("state", "jobs"), [("unconfirmed", 0), ("queued", 1)])
def test_a_full_disk_before_or_after_sending(cloud, device, monkeypatch, state, jobs):
    plan, add = hardware.plan(bare(), device, 10), Journal.add

    def failing(self, **event):
        if event.get("state") == state:
            raise OSError("No space left on device")
        add(self, **event)

    with monkeypatch.context() as patched:
        patched.setattr(Journal, "add", failing)
        with pytest.raises((OSError, hardware.HardwareError), match="No space") as caught:
            plan.submit()
    assert len(cloud.jobs) == jobs
    assert all(job_id in str(caught.value) for job_id in cloud.jobs)
    assert len(plan.submit().result().bits) == 10
    assert len(cloud.jobs) == 1


def test_half_a_line_left_by_a_crash_is_ignored(cloud, device):
    job = hardware.plan(tiled(), device, 10).submit()
    with job.path.open("a") as file:
        file.write('{"tile":0,"state":"compl' + " " * 5000)
    assert np.array_equal(resumed(job, cloud).result().bits, job.result().bits)


@pytest.mark.parametrize("tail", [None, "[]\n", '{"tile":9}\n', '{"tile":0,"max_shots":1e15}\n', "\0\n"])
def test_a_damaged_file_is_refused(tail):
    job = hardware.plan(bare()).submit()
    job.path.write_text("{}" if tail is None else job.path.read_text() + tail)
    with pytest.raises(ValueError, match="not a job file, or is damaged"):
        hardware.resume(job.path)
    assert hardware.saved_jobs()["state"].tolist() == ["damaged"]
