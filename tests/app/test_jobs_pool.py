import threading

import pytest

from bosonlab_app import jobs, limits
from bosonlab_app.jobs import Job, Pool, Stopped


def endless(progress):
    while True:
        progress()
        threading.Event().wait(0.001)


def test_jobs_take_turns_and_never_outnumber_the_places(monkeypatch):
    monkeypatch.setattr(jobs, "TURN", 0.0001)
    pool, order, running, go = Pool(1), [], threading.Lock(), threading.Event()

    def work(name, progress):
        go.wait()
        for _ in range(5):
            assert running.acquire(blocking=False)
            order.append(name)
            threading.Event().wait(0.002)
            running.release()
            progress()

    started = [Job(lambda p, name=name: work(name, p), name, threading.Event(), pool) for name in "abc"]
    go.set()
    for job in started:
        job.result.result(60)
    assert "".join(order) == "abc" * 5
    assert len(pool) == 0


def test_a_short_job_is_not_kept_waiting_by_endless_ones():
    pool, stop = Pool(2), threading.Event()
    long = [Job(endless, name, stop, pool) for name in "abcde"]
    assert Job(lambda _: 7, "f", threading.Event(), pool).result.result(60) == 7
    stop.set()
    assert all(isinstance(job.result.exception(60), Stopped) for job in long)


def test_a_job_stopped_while_it_waits_never_runs():
    pool, release, stop, ran = Pool(1), threading.Event(), threading.Event(), []
    Job(lambda _: release.wait(), "a", threading.Event(), pool)
    waiting = Job(ran.append, "b", stop, pool)
    stop.set()
    assert isinstance(waiting.result.exception(60), Stopped) and not ran
    release.set()


def test_the_queue_is_bounded_for_a_visitor_and_for_all(monkeypatch):
    monkeypatch.setattr(limits, "JOBS", limits.JOBS_A_VISITOR + 1)
    pool, stop = Pool(1), threading.Event()
    for _ in range(limits.JOBS_A_VISITOR):
        Job(endless, "greedy", stop, pool)
    with pytest.raises(ValueError, match=f"limit is {limits.JOBS_A_VISITOR} jobs"):
        Job(endless, "greedy", stop, pool)
    Job(endless, "other", stop, pool)
    with pytest.raises(ValueError, match="server is busy"):
        Job(endless, "third", stop, pool)
    stop.set()
