"""The Hardware view's guards, without a browser."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest

import bosonlab as bl
from bosonlab_app.folders import Folder
from bosonlab_app.state import State
from bosonlab_app.views.hardware import Hardware
from cloud_standin import TOKEN
from hardware_models import bare, tiled


@pytest.fixture
def visit(cloud, tmp_path, monkeypatch):
    monkeypatch.setenv("BOSONLAB_VISITORS", str(tmp_path))
    monkeypatch.setenv("BOSONLAB_CLOUD_URL", cloud.url)
    monkeypatch.setenv("PCVL_CLOUD_TOKEN", TOKEN)

    def visit(model, *actions, shared=False, **settings):
        state = State(Folder("visitor"), shared=shared)
        state.model, state.query = model, {f"hardware.{name}": str(value) for name, value in settings.items()}
        state.data = bl.examples.bars_and_stripes(2)
        view = Hardware(state, "hardware")

        async def act():
            for action in actions:
                await view.perform(getattr(view, action))

        with ThreadPoolExecutor(1) as thread:  # Playwright may hold this thread's event loop
            thread.submit(asyncio.run, act()).result()
        return view

    return visit


def test_the_computers_own_token_serves_its_own_user_only(visit, cloud):
    assert "your own" in visit(bare(), "connect", shared=True, kind="cloud").message.text
    assert not cloud.requests
    assert "qpu:belenos: 24 modes" in visit(bare(), "connect", kind="cloud").device_line.text


def test_a_click_without_consent_spends_nothing(visit, cloud):
    assert "Nothing was sent" in visit(bare(), "connect", "submit", kind="cloud").message.text
    assert not cloud.jobs


def test_a_run_that_would_fill_the_server_is_refused(visit):
    view = visit(tiled(5, 64, 4), "refresh", "submit", modes=64, samples=100_000)
    assert "limit of 300,000 different outcomes" in view.message.text


@pytest.mark.parametrize(
    ("settings", "notice"), [({}, ""), ({"samples": 200}, "number of rows"), ({"transmittance": 0.5}, "another device")]
)
def test_after_a_reload_results_of_other_settings_say_so(visit, settings, notice):
    visit(model := bare(), "refresh", "submit")
    again = visit(model, "refresh", **settings)
    assert again.jobs.result.samples == 1000
    assert notice in again.staleness.text and bool(notice) == bool(again.staleness.text)


def test_after_a_reload_the_examples_own_results_are_not_called_old(visit):
    first = visit(None, "refresh", "submit")
    again = visit(None, "refresh")
    assert again.jobs.result.rows.equals(first.jobs.result.rows) and not again.staleness.text
