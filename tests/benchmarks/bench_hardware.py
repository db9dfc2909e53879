"""The mesh, the emulator, plans, imports and exports, and the quality and cost of models fitted to a chip."""

import tempfile
from functools import partial

import interferometer
import numpy as np
import perceval as pcvl
from timing import clock, heading, race, row

import bosonlab as bl
from bosonlab import hardware
from bosonlab.born.baselines import ChowLiu
from bosonlab.optics.mesh import rectangular_mesh


def tiles(count, modes, photons):
    rng = np.random.default_rng(0)
    readouts = [bl.Readout.parity(rng.integers(0, 2, (modes, 64)), photons) for _ in range(count)]
    return bl.Model([bl.Tile(bl.random_isometry(modes, photons, rng=rng), readout, "distinct") for readout in readouts])


def emulate(model, samples, folder):
    job = hardware.plan(model, samples=samples).submit(folder, rng=0)
    result = job.result()
    job.path.unlink()
    return result.bits, result


def run(data):
    heading("Rectangular mesh")
    U = bl.random_isometry(64, 64, rng=0)
    race(
        "64 modes", partial(rectangular_mesh, U), {"interferometer": partial(interferometer.square_decomposition, U)}, 1
    )
    for modes, limit in [(24, None), (256, 1.0), (701, None)]:
        clock(f"{modes} modes", partial(rectangular_mesh, bl.random_isometry(modes, modes, rng=0)), limit)

    heading("Plan, emulate, save and decode")
    with tempfile.TemporaryDirectory() as folder:
        one = tiles(1, 24, 3)
        computer = pcvl.SimulatedComputer("CliffordClifford2017")
        computer.noise = pcvl.NoiseModel(transmittance=0.05, indistinguishability=0.9)
        theirs = partial(computer.sample_count, hardware.to_perceval(one)[0], 10_000)
        race("10,000 samples of 3 photons in 24 modes", partial(emulate, one, 10_000, folder), {"Perceval": theirs}, 1)
        for count, modes, photons, samples in [
            (1, 13, 3, 1000),
            (17, 24, 3, 1000),
            (17, 24, 3, 100_000),
            (170, 23, 3, 1000),
            (1, 24, 6, 10_000),
        ]:
            model, size = tiles(count, modes, photons), f"{count} × ({modes}, {photons}), {samples:,} rows"
            clock(f"plan, {size}", partial(hardware.plan, model, samples=samples))
            clock(f"run, {size}", partial(emulate, model, samples, folder))
            if count == 17:
                job = hardware.plan(model, samples=samples).submit(folder, rng=0)
                counts = job.result().counts
                clock(f"resume, {size}", lambda job=job: hardware.resume(job.path).result().bits)
                clock(f"import_counts, {size}", lambda m=model, c=counts: hardware.import_counts(m, c, rng=0).bits)

    heading("Exports")
    for count, modes in [(1, 6), (17, 24), (3, 181)]:
        model = tiles(count, modes, 3)
        for name in ("to_unitary", "to_mesh", "to_perceval", "to_strawberryfields", "to_blackbird"):
            clock(f"{name}, {count} × {modes} modes", partial(getattr(hardware, name), model), budget=0.1)
        clock(f"to_zip, {count} × {modes} modes", partial(hardware.to_zip, model, "mesh"), budget=0.1)

    heading("Fitted to the default emulator: test MMD² × 1000 of 20,000 emulated rows, and the cost of 1,000")
    tables = {"digits": (*bl.examples.digits().split(0.8, rng=0), 1.5)}
    for name in ("nltcs", "plants") if data else ():
        train = bl.read_table(data / f"{name}.train.csv")
        tables[name] = (train, bl.read_table(data / f"{name}.test.csv", encoding=train.encoding), 5)
    for name, (train, test, factor) in tables.items():
        model = bl.fit(train, device=hardware.emulator(), progress=False, rng=0)
        with tempfile.TemporaryDirectory() as folder:
            ours = bl.mmd(emulate(model, 20_000, folder)[0], test, weight=2)
        tree = bl.mmd(ChowLiu(train.bits).sample(20_000, rng=0), test, weight=2).value
        found = f"{1000 * ours.value:.2f} ± {1000 * ours.standard_error:.2f}"
        row(name, found, f"Chow–Liu {1000 * tree:.2f}", f"{factor}× lower", ours.value * factor <= tree)
        plan = hardware.plan(model)
        row(
            f"{name}, {len(model.tiles)} tiles",
            f"{plan.cost:.1f} credits",
            f"cap {plan.max_cost:.1f}",
            "100",
            plan.max_cost <= 100,
        )
