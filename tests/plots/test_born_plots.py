"""The figures of tables, training and scores hold the numbers they are given, on both backends."""

import io

import holoviews as hv
import numpy as np
import pytest
from PIL import Image

import bosonlab as bl
from bosonlab.plots.colours import BLUE
from bosonlab.plots.style import label


@pytest.fixture(scope="module")
def score():
    train, test = bl.examples.bars_and_stripes(2, 300).split(rng=0)
    return bl.score(bl.fit(train, steps=20, progress=False, rng=0), test, train, samples=500)


def test_public_names_are_unique_and_hide_no_module():
    names = dir(bl.plots)
    assert len(set(names)) == len(names)
    assert all(callable(getattr(bl.plots, name)) for name in names)


def test_rows_are_drawn_upright_and_in_order():
    images = np.random.default_rng(0).integers(0, 2, (5, 3, 2))
    sheet = bl.plots.rows(bl.tables.as_dataset(images)).data
    assert np.array_equal(sheet[:3, :2], images[0]) and np.array_equal(sheet[:3, 3:5], images[1])
    lines = bl.plots.rows([[1, 0, 0], [0, 0, 1]])
    assert (lines[1, 1], lines[1, 2], lines[3, 2]) == (1, 0, 1)


def test_the_loss_curve_keeps_negative_losses_and_stays_short():
    curve, checks = bl.plots.loss([-0.002] * 5000, [(10, 0.003)])
    assert len(curve) == 200 and np.allclose(curve.array()[:, 1], -2) and curve.array()[-1, 0] == 5000
    assert checks.array().tolist() == [[10, 3]]
    assert len(next(iter(bl.plots.loss([])))) == 0


def test_correlations_put_the_data_below_the_diagonal(score):
    image = bl.plots.correlations(score)
    assert image[1, 2] == pytest.approx(score.correlations["data"][1, 0])
    assert image[2, 1] == pytest.approx(score.correlations["model"][0, 1])


def test_score_curves_name_every_method(score):
    names = {layer.label for layer in bl.plots.score_curves(score)} - {""}
    assert names == set(score.table.method)


def test_pictures_show_the_models_colour(score):
    losses = bl.plots.loss([3, 2, 1])
    for figure in [losses, losses + bl.plots.rows([[1, 0]]), bl.plots.score_curves(score)]:
        hv.render(figure, backend="bokeh")
        image = Image.open(io.BytesIO(bl.plots.picture(figure).png)).convert("RGB")
        assert (np.asarray(image) == list(bytes.fromhex(BLUE[1:]))).all(axis=2).sum() > 50


def test_a_users_label_is_neither_tex_nor_a_format():
    figure = bl.plots.rows([[1, 0]], title=label(r"$\nonsense{$ {x}"))
    assert "nonsense" in hv.render(figure, backend="bokeh").title.text
    assert bl.plots.picture(figure).png.startswith(b"\x89PNG")
