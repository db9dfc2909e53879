"""Gaussian expectations: moments, estimators, tables and the GBS sampler."""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import piquasso as pq
import thewalrus
import thewalrus.samples
from timing import clock, duration, heading, peak_megabytes, race, row, seconds

import bosonlab as bl
from bosonlab.gaussian import ComplexProblem, GBSProgram, paper_example, sizes_by_order, sizes_by_scale
from bosonlab.gaussian.moments import Recurrence
from bosonlab.gaussian.normal import Normal

sys.path.insert(0, str(Path(__file__).parents[1]))
from browser.driving import Tab, chromium, serving

CAP = 16


def covariance(size, seed=0):
    factor = np.random.default_rng(seed).random((size, size + 2))
    return factor @ factor.T / size


def with_photons(size, photons):
    """A matrix of mixed correlations, scaled to send `photons` on average."""
    mix = np.linalg.qr(np.random.default_rng(size).normal(size=(size, size)))[0]
    shares = np.arange(1, size + 1) / (size * (size + 1) / 2) * photons
    return mix * np.sqrt(shares / (1 + shares)) @ mix.T


def moments():
    heading("Gaussian moments")
    example = paper_example(1, 50)
    terms = example.problem().terms()
    rows = np.array(list(terms))
    needed = np.unique(np.vstack([rows, *(rows + rows[:, None])]), axis=0)
    top = tuple((needed.max(axis=0) + 1).tolist())
    grid = {"hermite_multidimensional": lambda: hermite(example.cov, top)}
    ours = lambda: Recurrence(needed, Normal(example.cov, np.zeros(3))).rounded()  # noqa: E731
    race(f"the {len(needed)} moments of Example 6.1 at K = 50, Q included", ours, grid, 2)
    slow = seconds(lambda: thewalrus.hafnian_repeated(example.cov, needed[len(needed) // 3].tolist()))[0]
    row("just one of them by hafnian_repeated", "", duration(slow))
    clock("the whole sample_size('mc')", lambda: bl.GaussianProblem(terms, example.cov, None, True).sample_size("mc"))

    cov, index = covariance(12), (2,) * 12
    ours = lambda: bl.GaussianProblem({index: 1}, cov).exact()  # noqa: E731
    peers = {
        "hafnian_repeated": lambda: thewalrus.hafnian_repeated(cov, index),
        "hermite_multidimensional": lambda: hermite(cov, (3,) * 12),
    }
    assert abs(ours() / peers["hafnian_repeated"]() - 1) < 1e-8
    race("one moment of degree 24 in 12 variables", ours, peers, 2)

    ring = " + ".join(f"x{j + 1}^2*x{(j + 1) % 50 + 1}*x{(j + 7) % 50 + 1}^3" for j in range(50))
    mixed = covariance(3) * np.array([[1, 1, -0.3], [1, 1, 0.3], [-0.3, 0.3, 1]])
    for work, text, cov in [
        ("a quartic in 2 variables", "x1^2*x2^2 + 3", covariance(2)),
        ("50 terms of degree 6 in 50 variables", ring, covariance(50)),
        ("one term of degree 200 in 3 variables", "x1^67*x2^67*x3^66", covariance(3)),
        ("(x1 + x2 + x3)^200", "(x1 + x2 + x3)^200", covariance(3)),
        ("(x1 − x2 + x3)^60, redone in whole numbers", "(x1 - x2 + x3)^60", mixed),
    ]:
        clock(f"parse and exact(): {work}", lambda text=text, cov=cov: bl.GaussianProblem(text, cov).exact())


def hermite(cov, shape):
    return thewalrus.hermite_multidimensional(-cov, shape, np.zeros(len(cov)), modified=True)


def estimators():
    heading("Gaussian estimators")
    clock("all four tables, with exact columns", lambda: [bl.paper_table(n) for n in (1, 2, 3, 4)], 2)
    for number, method in (1, "gbs-i"), (3, "gbs-p"):
        fresh = paper_example(number, 20).problem
        work = f"{method}, 1e9 shots on Example 6.{number}, K = 20, scale tuned"
        clock(work, lambda fresh=fresh, method=method: fresh().estimate(method, 10**9, rng=0), 0.05)
    problem = paper_example(1, 20).problem()
    for method, draws in ("mc", 10**4), ("mc", 10**6), ("mc", 10**7), ("radial", 10**6), ("qmc", 2**20):
        call = lambda method=method, draws=draws: problem.estimate(method, draws, rng=0)  # noqa: E731
        rate, bound = draws / seconds(call, budget=0.3)[0], method == "mc" and draws >= 10**6
        work, memory = f"{method}, {draws:,} draws on Example 6.1, K = 20", f"{peak_megabytes(call):.0f} MB"
        row(work, f"{rate:.2g} a second", memory, "5e6" * bound, not bound or rate >= 5e6)
    clock("100 runs of gbs-i at 25 marks", lambda: problem.convergence("gbs-i", 10**9, runs=100, rng=0))
    for number, size in (1, 5), (1, 50), (2, 5):
        fresh = paper_example(number, size).problem
        clock(f"recommend(), {paper_example(number, size)}", lambda fresh=fresh: fresh().recommend())
    clock("the paper's bounds at N = 250", lambda: paper_example(2, 250).bounds())
    clock("sizes by order and by scale", lambda: (sizes_by_order(1, scale=0.9), sizes_by_scale(problem)))
    small = paper_example(1, 3).problem()
    for shots in 10**4, 10**6:
        samples = bl.sample_gbs(small.program(), shots, rng=0)
        clock(f"gbs-i from {shots:,} measured shots", lambda s=samples: small.estimate("gbs-i", counts=s))
    series = bl.GaussianProblem(lambda index: 0.2 ** sum(index) / np.prod(np.add(index, 1.0)) ** 9, np.eye(2) / 9)
    clock("gbs-p, 1e5 shots on a power series", lambda: series.estimate("gbs-p", 10**5, rng=0))
    permanents = ComplexProblem({((1, 1, 1), (1, 1, 1)): 1, ((2, 0, 0), (0, 1, 1)): 2}, covariance(3))
    clock("a complex problem, 1e5 shots", lambda: permanents.estimate(10**5, rng=0))


def sampler():
    heading(f"GBS samples, at most {CAP} photons")
    for modes, photons in (3, 4), (8, 5), (16, 6):
        matrix, shots = with_photons(modes, photons), 200 if modes < 16 else 50
        program = GBSProgram.encoding(matrix, np.zeros(modes), np.ones(modes))
        mix, squeezing = np.kron(np.eye(2), program.interferometer), program.squeezing
        state = mix * np.exp(np.concatenate([2 * squeezing, -2 * squeezing])) @ mix.T
        with pq.Program() as circuit:
            pq.Q() | pq.Vacuum()
            for mode, r in enumerate(squeezing):
                pq.Q(mode) | pq.Squeezing(r, np.pi)
            pq.Q() | pq.Interferometer(program.interferometer)
            pq.Q() | pq.ParticleNumberMeasurement()
        simulator = pq.GaussianSimulator(d=modes, config=pq.Config(measurement_cutoff=CAP + 1))
        peers = {
            "Piquasso": lambda s=simulator, c=circuit, n=shots: s.execute(c, shots=n),
            "thewalrus": lambda v=state, n=shots: thewalrus.samples.hafnian_sample_state(
                v, n, cutoff=CAP, max_photons=CAP
            ),
        }
        ours = lambda m=matrix, n=shots: bl.sample_gbs(m, n, max_photons=CAP)  # noqa: E731
        race(f"{shots} shots, {modes} modes, {photons} photons on average", ours, peers, 20)
    for modes, photons, shots in (3, 4, 10**6), (16, 6, 10**4), (61, 5, 10**4), (160, 3, 10**3):
        matrix = with_photons(modes, photons)
        work = f"{shots:,} shots, {modes} modes, {photons} photons on average"
        clock(work, lambda m=matrix, n=shots: bl.sample_gbs(m, n, max_photons=CAP, rng=0))


PLOTTED = """() => [...Bokeh.documents[0]._all_models.values()]
    .filter(model => model.data?.samples?.length && model.data.x).map(model => [...model.data.x, ...model.data.samples])
    .join()"""


def dashboard():
    """From a key press on a slider to the frame after the browser's chart has new data."""
    heading("Sample sizes view")
    with tempfile.TemporaryDirectory() as folder, serving(folder) as server, chromium() as browser:
        tab = Tab(browser, server.url).open("sample_sizes")
        for number, name in enumerate(["K", "ε", "δ", "the scale"]):
            slider, times = tab.view.get_by_role("slider").nth(number), []
            for _ in range(5):
                tab.page.wait_for_timeout(500)
                while "runs =" not in tab.code():
                    tab.page.wait_for_timeout(200)
                slider.focus()
                before, start = tab.page.evaluate(PLOTTED), time.perf_counter()
                tab.page.keyboard.press("ArrowRight")
                tab.page.wait_for_function(f"before => ({PLOTTED})() !== before", arg=before)
                tab.page.evaluate("() => new Promise(requestAnimationFrame)")
                times.append(time.perf_counter() - start)
            middle = np.median(times)
            row(f"the slider for {name} to a redrawn plot", duration(middle), "", "300 ms", middle <= 0.3)


def run(data):
    moments()
    estimators()
    sampler()
    dashboard()
