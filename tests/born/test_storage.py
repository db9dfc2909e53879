import io
import json
import os
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import born_truth as truth
import bosonlab as bl

CONTENT = truth.mixed_model().to_bytes()


def repacked(edit_header=lambda header: None, **arrays):
    members = dict(np.load(io.BytesIO(CONTENT)))
    header = json.loads(members["header"].tobytes())
    edit_header(header)
    file = io.BytesIO()
    np.savez(file, **members | {"header": np.frombuffer(json.dumps(header).encode(), np.uint8)} | arrays)
    return file.getvalue()


def test_a_saved_model_comes_back_whole(tmp_path):
    model = bl.fit(bl.examples.commuters(300), steps=3, progress=False, rng=7)
    loaded = bl.load(model.save(tmp_path / "model"))
    assert (loaded.made, loaded.history, loaded.encoding) == (model.made, model.history, model.encoding)
    assert loaded.made["seed"] == 7
    assert loaded.decode(loaded.sample(99, rng=1)).equals(model.decode(model.sample(99, rng=1)))
    assert [path.name for path in tmp_path.iterdir()] == ["model"]


def test_noise_and_kept_shots_are_saved():
    np.testing.assert_array_equal(bl.load(CONTENT).probabilities(), truth.mixed_model().probabilities())


def test_a_file_of_format_version_1_opens():
    model = bl.load(Path(__file__).with_name("format-1.npz"))
    assert [(tile.readout.kind, tile.keeps) for tile in model.tiles] == [("parity", "all"), ("rank", "distinct")]
    assert (model.made["seed"], model.history, model.tiles[1].noise) == (3, (0.5, 0.25), bl.Noise(0.5, 0.81))
    assert model.decode([[0, 0, 1]]).to_dict("records") == [{"colour": "blue", "on": True}]
    np.testing.assert_allclose(model.probabilities(), [0.36, 0, 0, 0.64, 0, 0, 0, 0], atol=1e-15)


def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch):
    (path := tmp_path / "model.npz").write_bytes(b"old")

    def fail(descriptor):
        raise OSError("disk full")

    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(OSError, match="disk full"):
        truth.mixed_model().save(path)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "not a bosonlab model"),
        (CONTENT[:-40], "damaged"),
        (repacked(lambda header: header.update(version=2)), "newer.*Upgrade"),
        (repacked(lambda header: header["tiles"][0].update(keeps="some")), "keeps"),
        (repacked(**{"tile0.isometry": np.ones((11, 1))}), "isometry"),
        (repacked(history=np.array([print], object)), "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_names_its_cause(content, cause):
    with pytest.raises(ValueError, match=cause):
        bl.load(content)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(ValueError, match=r"absent\.npz"):
        bl.load(tmp_path / "absent.npz")


def test_sizes_are_refused_before_anything_is_allocated():
    with pytest.raises(ValueError, match="unpacks to 8 MB; the limit is 1 MB"):
        bl.load(repacked(history=np.zeros(10**6)), max_bytes=10**6)
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive, archive.open("header.npy", "w") as member:
        np.lib.format.write_array_header_1_0(member, {"descr": "<f8", "fortran_order": False, "shape": (10**12,)})
    with pytest.raises(ValueError, match="damaged"):
        bl.load(file.getvalue())


def opens_or_says_why(content):
    try:
        model = bl.load(content)
    except ValueError as error:
        return "model" in str(error)
    return model.sample(3, rng=0).shape == (3, model.bits)


@settings(derandomize=True, deadline=None, max_examples=200, database=None)
@given(st.integers(0, len(CONTENT) - 1), st.binary(max_size=4))
def test_any_damaged_bytes_give_a_model_or_our_error(at, patch):
    assert opens_or_says_why(CONTENT[:at] + patch + CONTENT[at + len(patch) :])


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=5,
)


@settings(derandomize=True, deadline=None, max_examples=200, database=None)
@given(st.lists(st.integers(0, 99), min_size=1, max_size=5), JSON)
def test_any_header_gives_a_model_or_our_error(route, value):
    def edit(node):
        for depth, turn in enumerate(route, 1):
            key = (list(node) if isinstance(node, dict) else range(len(node)))[turn % len(node)]
            if depth == len(route) or not isinstance(node[key], dict | list) or not node[key]:
                node[key] = value
                return
            node = node[key]

    assert opens_or_says_why(repacked(edit))
