"""Timing and reporting, shared by the benchmarks."""

import os
import subprocess
import sys
import time
import tracemalloc

# A child's peak memory includes its parent's at the fork, so a small process stands between.
METER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(peak / (1e6 if sys.platform == "darwin" else 1e3), file=sys.stderr)
"""


def _once(call):
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def seconds(*calls, budget=1.0):
    """Best time of each call. They take turns, after a warm-up, so that all meet the same machine."""
    best = [float("inf")] * len(calls)
    repeats = []
    for call in calls:
        taken = _once(call)
        taken = _once(call) if taken < 1 else taken  # the first call may have loaded a kernel
        repeats.append(max(1, min(200, int(0.01 / taken))))
    deadline, rounds = time.perf_counter() + budget, 0
    while rounds < 2 or time.perf_counter() < deadline:
        rounds += 1
        for index, call in enumerate(calls):
            turn_ends = time.perf_counter() + 0.05  # long enough for another's idle threads to stop spinning
            while (start := time.perf_counter()) < turn_ends:
                for _ in range(repeats[index]):
                    call()
                best[index] = min(best[index], (time.perf_counter() - start) / repeats[index])
    return best


def peak_megabytes(call):
    """Peak of the memory that Python, NumPy and numba allocate during one call."""
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def metered(command, folder=None, **variables):
    """Run a command. Return what it prints, and the peak megabytes of its largest process."""
    command = [sys.executable, "-S", "-c", METER, *command]
    done = subprocess.run(command, cwd=folder, env=os.environ | variables, capture_output=True, check=True)
    return done.stdout, float(done.stderr.split()[-1])


def duration(value):
    scale, unit = (1, "s") if value >= 1 else (1e3, "ms") if value >= 1e-3 else (1e6, "µs")
    return f"{value * scale:.3g} {unit}"


def heading(title):
    print(f"\n### {title}\n\n| Work | Ours | Beside | Target |\n|---|---|---|---|", flush=True)


def row(work, ours, beside="", target="", met=True):
    print(f"| {work} | {ours} | {beside} | {target}{'' if met else ' **missed**'} |", flush=True)


def race(work, ours, peers, at_least, budget=1.0):
    """Print how many times faster `ours` is than the fastest of `peers` (name -> call)."""
    mine, *theirs = seconds(ours, *peers.values(), budget=budget)
    fastest, name = min(zip(theirs, peers, strict=True))
    ratio = fastest / mine
    row(work, duration(mine), f"{ratio:.1f}× {name}", f"{at_least}×", ratio >= at_least)


def clock(work, call, at_most=None, budget=0.3, once=False):
    """Print the time and peak memory of `call`, against a limit in seconds if it has one.

    With `once`, a slow call is timed just once, after the run that measures its memory.
    """
    if once:
        megabytes, mine = peak_megabytes(call), _once(call)
    else:
        (mine,), megabytes = seconds(call, budget=budget), peak_megabytes(call)
    row(
        work,
        duration(mine),
        f"{megabytes:.0f} MB",
        duration(at_most) if at_most else "",
        not at_most or mine <= at_most,
    )
