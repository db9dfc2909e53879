"""The Lifts view, used as a visitor would."""

import io
import re

import pandas as pd
import pytest


def comparison(tab):
    return pd.read_csv(io.BytesIO(tab.download("CSV", "Comparison"))).set_index("method")


def test_the_example_tells_lifts_apart_and_its_code_reproduces_it(tab):
    tab.open("lifts", {"lifts.seeds": 2, "lifts.steps": 60}).sees("Trained on “Ising magnet, 2×2 (4 bits)”. ")
    shown = comparison(tab)["test MMD²"]
    assert 3 * shown["deterministic"] < shown["stochastic"] < shown["independent bits"]
    assert tab.run_code()["table"]["test_mmd2"].tolist() == pytest.approx(shown.tolist(), abs=5.1e-5)
    assert tab.download("PNG", "What came out").startswith(b"\x89PNG")
    tab.choose("Levels", "The bleed tower")
    tab.sees("“Levels” has changed")


def test_it_uses_the_level_chosen_in_towers(tab):
    quick = {"lifts.seeds": 1, "lifts.steps": 5, "lifts.lifts": '["stochastic"]'}
    tab.open("towers", quick | {"towers.tower": "own", "towers.shapes": "(11, 2)"}).sees("read as")
    tab.go("lifts")
    tab.sees("rank readout (modes: 11, photons: 2, bits: 5)")
    assert comparison(tab).loc["stochastic", "modes"] == 11
    tab.choose("Rows", "The table chosen in Data")
    tab.click("Compare")
    assert "gives 5 bits, but the table has 64" in tab.error()


def test_a_tower_is_swept_and_a_level_that_fails_is_reported(tab):
    options = {"lifts.scope": "bleed", "lifts.seeds": 1, "lifts.steps": 5, "lifts.lifts": '["deterministic"]'}
    tab.open("lifts", options).sees("rows cannot come out of this bleed readout")
    assert comparison(tab).loc["deterministic", "test MMD²"].notna().tolist() == [False, True, True, True]


def test_a_setting_changed_during_a_comparison_marks_its_results(tab):
    tab.open("lifts", {"lifts.seeds": 4, "lifts.lifts": '["deterministic"]'}).sees(re.compile(r"Seed \d of 4"))
    tab.choose("Levels", "The bleed tower")
    tab.sees("Trained on “Ising magnet, 2×2 (4 bits)”. ")
    tab.sees("“Levels” has changed")


def test_a_long_comparison_stops(tab):
    tab.open("lifts", {"lifts.seeds": 10, "lifts.steps": 2000}).sees(re.compile(r"Seed \d+ of 10: \w+"))
    tab.click("Stop")
    tab.sees("Stopped.")
