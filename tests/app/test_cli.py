"""The command line, used as a person would."""

import io
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import bosonlab as bl
from bosonlab_app.cli import main

SURVEY = bl.examples.commuters_table(200)


def run(line, **options):
    return CliRunner().invoke(main, line.split(), catch_exceptions=False, **options)


@pytest.fixture(scope="module")
def model():
    return bl.fit(SURVEY.drop(columns="id"), steps=10, progress=False, rng=0)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, model):
    monkeypatch.chdir(tmp_path)
    SURVEY.to_csv("survey.csv", sep=";", decimal=",", index=False)
    model.save("model.npz")
    return tmp_path


def test_help_loads_no_heavy_library():
    script = "import sys, bosonlab_app.cli; assert 'numpy' not in sys.modules; import bosonlab.tables; "
    subprocess.run([sys.executable, "-c", script + "assert 'pandas' not in sys.modules"], check=True)


def test_fit_and_sample_agree_with_the_library(model):
    fitted = run("fit survey.csv -o new.npz --seed 0 --steps 10")
    assert "Left out column 'id'" in fitted.stderr and not fitted.stdout
    rows = pd.read_csv(io.StringIO(run("sample new.npz -n 50 --seed 1").stdout), dtype={"satisfaction": "Int64"})
    pd.testing.assert_frame_equal(rows, model.decode(model.sample(50, rng=1)))


def test_column_choices_and_standard_input(folder):
    line = "fit - -o model.npz --steps 2 --drop district --column minutes=5 --bits 2"
    assert run(line, input=(folder / "survey.csv").read_bytes()).exit_code == 0
    assert bl.load("model.npz").encoding.summary().bits.tolist() == [0, 0, 2, 1, 2, 5, 2]


def test_signs_give_the_same_model_and_come_back_as_signs(folder):
    bits = bl.examples.bars_and_stripes(3, 100).bits.astype(int)
    for name, table in {"bits": bits, "signs": 2 * bits - 1}.items():
        np.savetxt(f"{name}.txt", table, fmt="%d")
        run(f"fit {name}.txt -o {name}.npz --seed 0 --steps 10")
        run(f"sample {name}.npz --seed 0 -o {name}.csv")
    pd.testing.assert_frame_equal(pd.read_csv("signs.csv"), 2 * pd.read_csv("bits.csv") - 1)


def test_score_prints_the_card(model):
    printed = run("score model.npz survey.csv --seed 0").stdout
    assert printed.split("\n\n")[0] == str(bl.score(model, SURVEY, rng=0)).split("\n\n")[0]


def test_ctrl_c_saves_the_best_model_so_far(monkeypatch):
    step = bl.Trainer.step

    def interrupted(trainer):
        if len(trainer.history) == 3:
            raise KeyboardInterrupt
        return step(trainer)

    monkeypatch.setattr(bl.Trainer, "step", interrupted)
    assert run("fit survey.csv -o early.npz").exit_code == 0
    assert len(bl.load("early.npz").history) == 3


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("fit survey.csv -o ./survey.csv --force", "is the input"),
        ("fit survey.csv -o link.csv --force", "is the input"),
        ("fit survey.csv -o other.csv", "is not a model"),
        ("fit survey.csv -o missing/model.npz", "folder does not exist"),
        ("fit survey.csv -o model.npz --drop nothing", "no column 'nothing'"),
        ("fit model.npz -o new.npz", "model.npz: "),
        ("sample model.npz -o model.npz --force", "is the input"),
        ("sample model.npz -o survey.csv", "exists"),
        ("sample model.npz -n 100000000000", "at most"),
        ("sample survey.csv", "model"),
        ("score model.npz other.csv", "lacks"),
    ],
)
def test_a_mistake_is_one_line_and_costs_no_file(line, cause, folder, monkeypatch):
    monkeypatch.setattr(bl, "fit", lambda *_, **__: pytest.fail("training began"))
    (folder / "link.csv").symlink_to("survey.csv")
    (folder / "other.csv").write_text("a,b\n0,1\n1,0\n")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    result = run(line)
    assert result.exit_code == 1 and result.stderr.count("\n") == 1 and cause in result.stderr
    assert before == {path: path.read_bytes() for path in folder.iterdir()}


def test_lab_copies_the_course_and_keeps_edits(folder):
    run("lab --copy-only")
    index, first, *_ = sorted((folder / "bosonlab-course").iterdir())
    original = first.read_bytes()
    index.write_text("my edits")
    first.unlink()
    assert "1 notebooks added" in run("lab --copy-only").stderr
    assert index.read_text() == "my edits" and first.read_bytes() == original
