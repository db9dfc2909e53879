"""The real Perceval client against the loopback stand-in: devices, tokens and providers."""

import traceback

import numpy as np
import perceval as pcvl
import pytest

import bosonlab as bl
from bosonlab import hardware
from cloud_standin import PLATFORM, TOKEN, StandIn
from goodness import p_value
from hardware_models import bare, row_chances, tiled


def test_limits_and_noise_are_read_live(cloud, device):
    assert device.chip == bl.Chip(24, 12, "click", 0.05, 0.9, 4.94e6)
    before = hardware.plan(bare(), device)
    cloud.figures["Transmittance (%)"] = 2.5
    assert hardware.plan(bare(), device).shots == pytest.approx(before.shots * 79 / 39)
    assert not cloud.jobs


@pytest.mark.parametrize("figures", [{}, {"Transmittance (%)": 0, "HOM (%)": None, "Clock (MHz)": "fast"}])
def test_missing_figures_are_unknown_and_need_a_cap(cloud, figures):
    cloud.figures = figures
    device = hardware.connect(PLATFORM, token=TOKEN, url=cloud.url)
    assert (device.chip.transmittance, device.chip.indistinguishability, device.chip.clock) == (None,) * 3
    plan = hardware.plan(bare(), device, 100)
    assert (plan.shots, plan.seconds, plan.cost, plan.max_shots) == (None,) * 4
    assert "unknown" in str(plan)
    with pytest.raises(ValueError, match="max_shots"):
        plan.submit()
    assert not cloud.jobs
    capped = hardware.plan(bare(), device, 100, max_shots=50_000)
    assert (capped.shots, capped.max_cost) == (None, pytest.approx(0.05))
    assert len(capped.submit().result().bits) == 100


def test_a_device_with_no_description_says_what_is_assumed(cloud):
    cloud.limits, cloud.detector = {}, None
    device = hardware.connect(PLATFORM, token=TOKEN, url=cloud.url)
    assert "24 modes and 12 photons and click detectors are assumed" in str(hardware.plan(bare(), device))


def test_the_devices_other_limits_are_honoured(cloud, device):
    cloud.limits |= {"min_mode_count": 8, "min_photon_count": 2, "max_sample_count": 500}
    with pytest.raises(ValueError, match="2 to 12 photons"):
        hardware.plan(bare(5, 1), device, 10)
    with pytest.raises(ValueError, match="to 500"):
        hardware.plan(bare(), device, 501)
    assert p_value(hardware.plan(bare(), device, 500).submit().result().bits, row_chances(bare(), 0.9)) > 1e-4


@pytest.mark.parametrize("new_protocol", [True, False])
def test_the_cloud_runs_the_circuit_that_was_trained(cloud, device, new_protocol):
    cloud.new_protocol = new_protocol
    model = bare(5, 3)
    plan = hardware.plan(model, device, 20_000)
    result = plan.submit(rng=0).result()
    (sent,) = cloud.jobs.values()
    assert np.abs(sent.experiment.unitary_circuit().compute_unitary()[:, :3] - model.tiles[0].isometry).max() < 1e-12
    assert (sent.payload["max_samples"], sent.payload["max_shots"]) == (20_000, plan.max_shots)
    assert p_value(result.bits, row_chances(model, 0.9)) > 1e-4 > p_value(result.bits, row_chances(model))
    raw = dict(zip(result.counts["state"], result.counts["count"], strict=True))
    assert raw == {str(state): count for state, count in sent.counts.items()}
    assert result.shots is None


@pytest.mark.parametrize("keeps", ["all", "distinct"])
def test_number_resolving_detectors(cloud, device, keeps):
    cloud.detector, model = pcvl.Detector.pnr(), tiled(2, keeps=keeps)
    result = hardware.plan(model, device, 5000).submit(rng=0).result()
    assert len(result.bits) == 5000
    assert p_value(result.bits, row_chances(model, 0.9)) > 1e-4


def test_a_source_with_stray_photons_still_gives_every_row(cloud, device):
    cloud.noise = pcvl.NoiseModel(transmittance=0.5, g2=0.1)
    model = bl.Model([*bare(5, 1).tiles, *bare(5, 2).tiles])
    assert len(hardware.plan(model, device, 5000, max_shots=10**8).submit().result().bits) == 5000


def test_the_token_comes_from_the_environment_and_is_read_afresh(cloud, monkeypatch):
    with pytest.raises(hardware.TokenError, match="PCVL_CLOUD_TOKEN"):
        hardware.connect(PLATFORM, url=cloud.url)
    monkeypatch.setenv("PCVL_CLOUD_TOKEN", "an-old-token")
    with pytest.raises(hardware.TokenError, match="refused the token"):
        hardware.connect(PLATFORM, url=cloud.url)
    monkeypatch.setenv("PCVL_CLOUD_TOKEN", f"{TOKEN}\n")
    assert hardware.connect(PLATFORM, url=cloud.url).name == PLATFORM
    with pytest.raises(hardware.TokenError):
        hardware.connect(PLATFORM, token="", url=cloud.url)


def test_the_token_is_never_written_or_shown(cloud, device, tmp_path, capfd):
    shown, plan = [], hardware.plan(tiled(), device, 50)

    def fails(call, *arguments, **keywords):
        with pytest.raises((hardware.HardwareError, ValueError)) as caught:
            call(*arguments, **keywords)
        shown.append("".join(traceback.format_exception(caught.value)))

    fails(hardware.connect, PLATFORM, token=f"{TOKEN}\nmore", url=cloud.url)
    fails(hardware.connect, TOKEN, token=TOKEN, url=cloud.url)
    fails(hardware.connect, PLATFORM, token=TOKEN, url=f"{cloud.url}?key={TOKEN}")
    cloud.faults["create"] = [400, None, 500]  # the stand-in quotes the token in its errors
    fails(plan.submit)
    with pytest.warns(UserWarning) as warned:
        job = plan.submit()
    cloud.finish(*cloud.jobs.values(), "error", message=f"no good, {TOKEN}")
    fails(job.result)
    shown += [warned[0].message, device, plan, job, job.status(), *capfd.readouterr()]
    files = [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()]
    assert "[token]" in job.path.read_text()
    assert not any(TOKEN in str(text) for text in [*shown, *files])


def test_a_job_file_cannot_send_the_token_to_a_new_address(cloud, device):
    job, other = hardware.plan(bare(), device, 10).submit(), StandIn()
    try:
        job.path.write_text(job.path.read_text().replace(cloud.url, other.url))
        with pytest.raises(ValueError, match="never submitted"):
            hardware.resume(job.path, token=TOKEN).status()
        with pytest.raises(ValueError, match="was sent to"):
            hardware.resume(job.path, token=TOKEN, url=cloud.url).status()
        assert not other.requests
    finally:
        other.close()


def test_only_this_machine_is_spoken_to_in_the_clear():
    assert hardware.addresses.checked("https://cloud.invalid/") == "https://cloud.invalid"  # text only: no request
    with pytest.raises(ValueError, match="https://"):
        hardware.addresses.checked("http://cloud.invalid")


@pytest.mark.parametrize("url", ["ftp://127.0.0.1", "http://me:pw@127.0.0.1", "127.0.0.1", "", 5])
def test_an_address_that_could_leak_is_refused(url):
    with pytest.raises(ValueError, match="https://"):
        hardware.addresses.checked(url)


def test_connecting_explains_an_unknown_device_and_survives_passing_faults(cloud, monkeypatch):
    with pytest.raises(hardware.HardwareError, match="no such device"):
        hardware.connect("qpu:nowhere", token=TOKEN, url=cloud.url)
    monkeypatch.setattr(hardware.device, "PATIENCE", 60)
    cloud.faults["platform"] = [503, 503, "drop", 429, 429]
    assert hardware.connect(PLATFORM, token=TOKEN, url=cloud.url).chip.modes == 24


def scaleway(cloud):
    return pcvl.ScalewayCommunicationLayer(PLATFORM, "project", token=TOKEN, url=cloud.url)


def test_another_provider_gets_a_session_for_as_long_as_it_has_runs(cloud):
    cloud.places, model = 10, tiled()
    device = hardware.connect(scaleway(cloud))
    first, second = (hardware.plan(model, device, 2000, max_shots=10**7) for _ in range(2))
    assert first.max_cost is None
    assert not cloud.sessions
    jobs = [first.submit(rng=0), second.submit(rng=1)]
    assert p_value(jobs[0].result().bits, row_chances(model, 0.9)) > 1e-4
    assert cloud.sessions == {"0": "open"}
    assert len(jobs[1].result().bits) == 2000
    assert cloud.sessions == {"0": "closed"}

    job = hardware.plan(model, device, 10, max_shots=10**6).submit()
    with pytest.raises(ValueError, match="device="):
        hardware.resume(job.path).status()
    assert len(hardware.resume(job.path, hardware.connect(scaleway(cloud))).result().bits) == 10
    job.status()
    assert cloud.sessions == {"0": "closed", "1": "closed"}


def test_a_session_that_the_user_started_is_left_open(cloud):
    layer = scaleway(cloud)
    layer.start_session()
    hardware.plan(bare(), hardware.connect(layer), 10, max_shots=10**6).submit().result()
    assert cloud.sessions == {"0": "open"}


def test_a_layer_that_is_not_percevals_own(cloud):
    inner = pcvl.QuandelaCommunicationLayer(PLATFORM, TOKEN, cloud.url)
    abstract = pcvl.CommunicationLayer.__abstractmethods__
    layer = type("Layer", (pcvl.CommunicationLayer,), {name: getattr(inner, name) for name in abstract})()
    plan = hardware.plan(tiled(), hardware.connect(layer), 100)
    assert plan.cost is None
    assert len(plan.submit().result().bits) == 100


def test_a_model_fitted_to_a_cloud_device_runs_on_it(cloud, device):
    cloud.limits |= {"max_mode_count": 12, "max_photon_count": 2}
    device.refresh()
    model = bl.fit(bl.examples.bars_and_stripes(2), device=device, steps=20, progress=False, rng=0)
    result = hardware.plan(model, device, 5000).submit(rng=0).result()
    rows = np.ndindex(2, 2, 2, 2)
    assert p_value(result.bits, dict(zip(rows, model.probabilities(), strict=True))) > 1e-4
