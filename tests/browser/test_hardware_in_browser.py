"""The Hardware view, on a server that is shared with visitors and whose cloud is the loopback stand-in."""

import io
import re
import zipfile

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import bosonlab as bl
from browser.driving import HOSTILE, serving
from cloud_standin import TOKEN, StandIn
from hardware_models import tiled


@pytest.fixture(scope="module")
def standin():
    cloud = StandIn()
    yield cloud
    cloud.close()


@pytest.fixture(scope="module")
def server(browser, standin, tmp_path_factory):
    """It holds a valid token of its own, which no visitor may borrow."""
    folder = tmp_path_factory.mktemp("hardware")
    settings = {"BOSONLAB_CLOUD_URL": standin.url, "BOSONLAB_JOBS": str(folder / "jobs"), "no_proxy": "127.0.0.1"}
    before = f"import os; os.environ.update({settings!r}, PCVL_CLOUD_TOKEN={TOKEN!r})"
    with serving(folder, before, origins=["127.0.0.1"]) as running:
        yield running


@pytest.fixture(autouse=True)
def cloud(standin, tmp_path, monkeypatch):
    standin.reset()
    monkeypatch.setenv("BOSONLAB_JOBS", str(tmp_path / "jobs"))
    monkeypatch.chdir(tmp_path)
    return standin


def table(tab, title):
    return pd.read_csv(io.BytesIO(tab.download("CSV", title)))


def connect(tab, token=TOKEN):
    tab.fill("Token", token)
    tab.click("Connect")


def submit(tab):
    consent = tab.view.get_by_label("Spend at most")
    expect(consent).to_be_visible()
    expect(tab.button("Submit")).to_be_disabled()
    consent.check()
    tab.click("Submit")


def with_model(tab, model, query):
    tab.open("train", {"data.example": "bars-2"} | query)
    tab.upload("Load a model", "model.npz", model.to_bytes())
    expect(tab.button("Download model")).to_be_visible()
    tab.go("hardware")


@pytest.mark.parametrize(
    ("level", "kind", "shape"),
    [
        ({"towers.tower": "bare", "towers.photons": 3, "towers.chosen": 1}, "bare", (8, 3)),
        ({"towers.tower": "interpolation", "towers.chosen": 1}, "interpolation", (13, 3)),
        pytest.param(
            {"towers.tower": "interpolation", "towers.chosen": 2}, "interpolation", (24, 2), marks=pytest.mark.release
        ),
    ],
)
def test_the_papers_models_go_from_towers_to_the_cloud_with_no_refit(tab, cloud, level, kind, shape):
    rows = np.random.default_rng(0).permuted(np.tile([1, 1, 1, 0, 0, 0, 0, 0], (200, 1)), axis=1)
    tab.open("data", level | {"towers.bits": 8, "train.steps": 20, "hardware.samples": 200})
    tab.upload("Upload a table", "rows.csv", pd.DataFrame(rows, columns=list("abcdefgh")).to_csv(index=False).encode())
    expect(tab.view.locator("dl")).to_contain_text(re.compile(r"Bits a row\s*8"))
    tab.go("towers")
    expect(tab.card("Levels")).to_contain_text(str(shape[0]))
    tab.go("train")
    tab.click("Train")
    (tile,) = bl.load(tab.download("Download model")).tiles
    assert (tile.readout.kind, tile.isometry.shape) == (kind, shape)

    tab.go("hardware")
    tab.click("Run on the emulator")
    expect(tab.card("Result")).to_contain_text(re.compile(r"emulator\s*Rows\s*200"))
    tab.choose("Device", "Quandela cloud")
    connect(tab)
    submit(tab)
    expect(tab.card("Result")).to_contain_text(re.compile(r"qpu:belenos\s*Rows\s*200"))
    (sent,) = cloud.jobs.values()
    assert np.allclose(sent.experiment.unitary_circuit().compute_unitary()[:, : shape[1]], tile.isometry, atol=1e-12)
    outcomes = np.array([np.flatnonzero(list(state)) for state in sent.counts])
    measured = tile.readout(np.repeat(outcomes, list(sent.counts.values()), axis=0))
    assert sorted(table(tab, "Device rows").to_numpy().tolist()) == sorted(measured.tolist())


def test_refit_run_reproduce_export_and_import(tab):
    with_model(tab, tiled(keeps="all", bits=4), {"hardware.modes": 8, "hardware.samples": 300})
    tab.sees("Your model was not made for this chip")
    expect(tab.button("Run on the emulator")).to_be_disabled()
    tab.click("Fit to this device")
    tab.click("Run on the emulator")
    tab.sees("Shots used")
    shown = table(tab, "Device rows")
    assert np.array_equal(tab.run_code()["result"].rows, shown)

    with zipfile.ZipFile(io.BytesIO(tab.download("Unitaries"))) as files:
        tile = bl.load(files.read("model.npz")).tiles[0]
        assert np.allclose(np.load(files.open("tile-00.npy"))[:, : tile.photons], tile.isometry)
    counts = tab.download("CSV", "Raw counts")
    tab.fill("Rows", 100)
    tab.sees("results below are of another number of rows")
    tab.view.get_by_text("More options").click()
    tab.upload("Counts measured elsewhere", f"{HOSTILE}.csv", counts)
    expect(tab.card("Result")).to_contain_text(re.compile(r"onerror.*Rows\s*100"))
    tab.upload("Counts measured elsewhere", "wrong.csv", b"a,b\n1,2\n")
    assert "needs the columns" in tab.error()


def test_a_cloud_job_survives_a_reload_and_faults_and_the_token_stays_secret(tab, new_tab, cloud, server):
    cloud.paused = True
    with_model(tab, tiled(4, bits=4), {"hardware.kind": "cloud", "hardware.samples": 50, "hardware.url": "x"})
    tab.click("Connect")
    assert "your own Quandela Cloud account" in tab.error()
    assert not cloud.requests
    connect(tab, "a-wrong-token")
    tab.sees("refused the token")
    connect(tab)
    tab.view.get_by_label("Spend at most").check()
    tab.fill("Rows", 60)  # another plan, so consent is asked again
    expect(tab.view.get_by_label("Spend at most")).not_to_be_checked()
    expect(tab.card("Cost by tile")).to_contain_text("60")
    submit(tab)
    tab.sees("2 sent, 2 not sent")
    assert TOKEN not in tab.page.url + tab.code() + tab.view.get_by_label("Token").first.input_value()

    stranger = new_tab().open("hardware", {"data.example": "bars-2"})
    stranger.sees("Expected")
    expect(stranger.card("Job")).to_be_hidden()

    tab.reload()
    tab.sees("The job is saved, but cannot go on")
    with cloud.lock:
        cloud.finish(cloud.unfinished()[0], "error", share=0)
    connect(tab)
    tab.click("Cancel the job")
    tab.sees("Cancelled on qpu:belenos")
    assert [job.status for job in cloud.jobs.values()] == ["error", "canceled"]

    cloud.paused, cloud.faults["create"] = False, [None, None, ("after", "drop")]
    tab.click("Plan the rest")
    tab.sees("only the missing samples")
    submit(tab)
    tab.sees("no id came back")
    tab.fill("Id in the provider's job list", list(cloud.jobs)[-1])
    tab.click("Use this id")
    expect(tab.card("Result")).to_contain_text(re.compile(r"Rows\s*60"))
    assert len(cloud.jobs) == 2 + 4
    assert not any(TOKEN.encode() in file.read_bytes() for file in server.folder.rglob("*") if file.is_file())


def test_a_providers_message_stays_text(tab, cloud):
    cloud.paused = True
    with_model(tab, tiled(1, bits=4), {"hardware.kind": "cloud"})
    connect(tab)
    submit(tab)
    tab.sees("1 sent")
    with cloud.lock:
        cloud.finish(cloud.unfinished()[0], "error", share=0.5, message=HOSTILE)
    tab.sees(HOSTILE)
    expect(tab.card("Result")).to_contain_text(re.compile(r"Rows\s*500"))
