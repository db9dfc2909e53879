import dataclasses

import numpy as np
import perceval as pcvl
import pytest
from scipy import stats

import bosonlab as bl
from bosonlab import hardware
from bosonlab.hardware.emulation import _spend
from goodness import p_value
from hardware_models import bare, outcome_chances, row_chances, tiled


def test_the_emulator_gives_the_rows_of_its_noise_and_not_the_ideal_ones():
    model = bare(5, 3)
    result = hardware.plan(model, hardware.emulator(indistinguishability=0.7), 20_000).submit(rng=0).result()
    assert result.bits.shape == (20_000, 5)
    assert p_value(result.bits, row_chances(model, 0.7)) > 1e-3 > p_value(result.bits, row_chances(model))
    assert p_value(result.ideal, row_chances(model)) > 1e-3 > p_value(result.ideal, row_chances(model, 0.7))
    assert result.rows.equals(model.decode(result.bits))


def test_tiles_are_shuffled_independently():
    model = bl.Model(bare(4, 1).tiles * 2)
    result = hardware.plan(model, samples=5000).submit(rng=0).result()
    assert p_value(result.bits, row_chances(model)) > 1e-3
    unshuffled = [model.tiles[0].readout(np.repeat(*result.kept(tile), axis=0)) for tile in (0, 1)]
    assert p_value(unshuffled[0] ^ unshuffled[1], row_chances(model)) < 1e-9


def test_a_seed_repeats_a_run_and_so_does_its_file():
    plan = hardware.plan(tiled(), samples=200)
    job = plan.submit(rng=0)
    assert np.array_equal(hardware.resume(job.path).result().bits, plan.submit(rng=0).result().bits)
    assert np.array_equal(hardware.resume(job.path).result().bits, job.result().bits)
    assert not np.array_equal(plan.submit(rng=1).result().bits, job.result().bits)


@pytest.mark.parametrize("cap", [12, 20, 10**6])
def test_shots_spent_follow_the_law_of_one_shot_at_a_time(cap):
    rng = np.random.default_rng(0)
    law = {(4, shots): stats.nbinom.pmf(shots - 4, 4, 0.3) for shots in range(4, min(cap, 150) + 1)}
    law |= {(kept, cap): stats.binom.pmf(kept, cap, 0.3) for kept in range(4)}
    assert p_value([_spend(4, cap, 0.3, rng) for _ in range(10_000)], law) > 1e-3
    assert p_value([_spend(4, cap, 0.32, rng) for _ in range(10_000)], law) < 1e-3


def test_the_plan_agrees_with_the_emulator_and_with_simulating_every_pulse():
    model, device = bare(8, 3), hardware.emulator(transmittance=0.4, clock=1e6)
    pulses = bl.sample_photons(model.tiles[0].isometry, 400_000, noise=device.chip.noise, rng=0)
    clicks = (pulses[:, 0] >= 0) + (np.diff(pulses) > 0).sum(axis=1)
    plan = hardware.plan(model, device, int((clicks == 3).sum()))
    margin = 4 / plan.samples**0.5
    assert plan.shots == pytest.approx((clicks > 0).sum(), rel=margin)
    assert plan.seconds == pytest.approx(0.4, rel=margin)
    assert plan.shots == pytest.approx(plan.submit(rng=0).result().shots, rel=margin)
    assert plan.cost == pytest.approx(plan.shots * 1e-6)


def test_the_plan_agrees_with_percevals_estimate(cloud, device):
    model = bare(8, 3)
    cloud.figures["HOM (%)"] = 100.0  # its estimate ignores distinguishability
    computer = pcvl.RemoteComputer(pcvl.QuandelaCommunicationLayer(device.name, cloud.token, cloud.url))
    work = pcvl.ExecutionFactory(computer, hardware.to_perceval(model)[0], 10**12).build_computation("probs")
    theirs = computer.estimate_required_shots(work, 1000)
    assert hardware.plan(model, device, 1000).shots == pytest.approx(theirs, rel=1e-5)


@pytest.mark.parametrize("samples", [1, 10, 1000, 10**6])
def test_the_cap_covers_bad_luck_and_drift(samples):
    plan = hardware.plan(bare(8, 3), samples=samples)
    assert stats.binom.cdf(samples - 1, plan.max_shots, samples / plan.shots / 1.4) < 1e-6
    assert samples < 1000 or plan.max_shots < 2 * plan.shots


def test_six_photons_are_emulated_without_their_lost_shots():
    result = hardware.plan(bare(24, 6), samples=100).submit(rng=0).result()
    assert result.shots > 10**9
    assert (result.bits.sum(axis=1) == 6).all()


def test_a_low_cap_is_kept_and_the_rest_can_be_bought_later():
    model = tiled()
    plan = hardware.plan(model, samples=1000, max_shots=60_000)
    assert plan.max_shots == plan.table["max_shots"].sum() <= 60_000
    assert "too low" in str(plan)
    job = plan.submit(rng=0)
    with pytest.warns(UserWarning, match="Too few samples"):
        short = job.result()
    assert 0 < len(short.bits) < 1000
    assert short.shots == plan.max_shots
    rest = job.plan_rest()
    assert rest.table["samples"].tolist() == (1000 - job.status().tiles["samples"]).tolist()
    whole = rest.submit(rng=1).result()
    assert whole.counts.groupby("tile")["count"].sum().tolist() == [1000] * 3
    assert p_value(whole.bits, row_chances(model, 0.9)) > 1e-3


def test_cancelling_on_the_emulator():
    job = hardware.plan(tiled()).submit()
    assert job.cancel().state == "cancelled"
    with pytest.raises(hardware.HardwareError, match="cancelled"):
        hardware.resume(job.path).result()


def test_number_resolving_detectors_run_a_model_that_keeps_collisions():
    model, device = tiled(2, 4, 3, keeps="all"), hardware.emulator(detectors="number")
    result = hardware.plan(model, device, 10_000).submit(rng=0).result()
    assert p_value(np.repeat(*result.kept(0), axis=0), outcome_chances(model.tiles[0], 0.9)) > 1e-3
    assert p_value(result.bits, row_chances(model, 0.9)) > 1e-3


def test_click_detectors_run_a_model_that_keeps_collisions_but_never_has_any():
    model = tiled(1, 4, 2, keeps="all")
    apart = dataclasses.replace(model.tiles[0], isometry=np.kron(np.eye(2), [[0.6], [0.8j]]))
    assert hardware.plan(bl.Model([apart])).shots == pytest.approx(39_000)
    assert hardware.plan(tiled(1, 4, 1, keeps="all")).shots == pytest.approx(1000)


@pytest.mark.parametrize(
    ("model", "device", "words"),
    [
        (bare(25, 2), {}, "25 modes.*24 modes.*device=device"),
        (bare(8, 3), {"photons": 2}, "3 photons.*2 photons.*device=device"),
        (tiled(keeps="all"), {}, "Click detectors.*device=device"),
        (tiled(keeps="all").with_noise(bl.Noise(0.5)), {"detectors": "number"}, "lost photons.*device=device"),
        (bare(24, 7), {"transmittance": 0.005}, "fewer photons"),
    ],
)
def test_a_model_that_cannot_run_is_refused_with_the_way_out(model, device, words):
    with pytest.raises(ValueError, match=words):
        hardware.plan(model, hardware.emulator(**device))


@pytest.mark.parametrize(
    "call",
    [
        lambda: hardware.plan(bare(), samples=0),
        lambda: hardware.plan(bare(), samples=10**12),
        lambda: hardware.plan(bare(), samples=100, max_shots=99),
        lambda: hardware.plan(bare(), "qpu:belenos"),
        lambda: hardware.plan("model.npz"),
        lambda: hardware.emulator(transmittance=5),
        lambda: hardware.emulator(transmittance=None),
        lambda: hardware.emulator(detectors="pnr"),
    ],
)
def test_bad_input_is_refused(call):
    with pytest.raises(ValueError, match=r"must|needs"):
        call()
