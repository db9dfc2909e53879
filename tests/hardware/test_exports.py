"""Each export is loaded by its own library, and must give the right probabilities there."""

import io
import math
import subprocess
import sys
import zipfile

import blackbird
import numpy as np
import pandas as pd
import perceval as pcvl
import pytest

import bosonlab as bl
from bosonlab import hardware
from bosonlab.gaussian.program import GBSProgram
from hardware_models import bare, outcome_chances, tiled

CYCLE = bl.Model([bl.Tile(np.roll(np.eye(4), 1, axis=0)[:, :2], bl.Readout.bare(4, 2))])
MODELS = {"bare": bare(4, 3), "with collisions": tiled(2, 4, 2, keeps="all"), "cycle": CYCLE}


def occupation(outcome, modes):
    return np.bincount(outcome, minlength=modes).tolist()


@pytest.fixture(scope="module")
def sf():
    """Strawberry Fields, with two of its loops left uncompiled: at these sizes that is far quicker."""
    sf = hardware.import_strawberryfields()
    from strawberryfields.backends.fockbackend import circuit, ops

    with pytest.MonkeyPatch.context() as patch:
        passive = staticmethod(circuit.Circuit._apply_two_mode_passive.py_func)
        patch.setattr(circuit.Circuit, "_apply_two_mode_passive", passive)
        patch.setattr(ops, "beamsplitter_tw", ops.beamsplitter_tw.py_func)
        yield sf


@pytest.fixture(params=["program", "blackbird"])
def export(request, sf):
    if request.param == "program":
        return hardware.to_strawberryfields
    return lambda model, **options: [sf.io.loads(text) for text in hardware.to_blackbird(model, **options)]


@pytest.mark.parametrize("name", MODELS)
def test_perceval_gives_our_probabilities(name):
    for tile, experiment in zip(MODELS[name].tiles, hardware.to_perceval(MODELS[name]), strict=True):
        sent = pcvl.serialization.deserialize(pcvl.serialization.serialize(experiment))
        theirs = pcvl.SimulatedComputer("SLOS").probs(sent, precision=0)
        assert theirs["global_perf"] == pytest.approx(tile.acceptance.value, abs=1e-10)
        for outcome, chance in zip(*tile.distribution(), strict=True):
            state = pcvl.FockState(occupation(outcome, tile.modes))
            assert theirs["results"][state] == pytest.approx(chance, abs=1e-10)


@pytest.mark.parametrize("name", MODELS)
def test_strawberry_fields_gives_our_probabilities(sf, export, name):
    for tile, program in zip(MODELS[name].tiles, export(MODELS[name], measure=False), strict=True):
        state = sf.Engine("fock", backend_options={"cutoff_dim": tile.photons + 1}).run(program).state
        for outcome, chance in outcome_chances(tile).items():
            assert state.fock_prob(occupation(outcome, tile.modes)) == pytest.approx(chance, abs=1e-10)


def test_no_export_is_transposed(sf, export):
    assert sf.Engine("fock", backend_options={"cutoff_dim": 3}).run(*export(CYCLE)).samples.tolist() == [[0, 1, 1, 0]]
    theirs = pcvl.SimulatedComputer("SLOS").probs(*hardware.to_perceval(CYCLE))["results"]
    assert theirs[pcvl.FockState([0, 1, 1, 0])] == pytest.approx(1)
    for unitary in (*hardware.to_unitary(CYCLE), hardware.to_mesh(CYCLE)[0].unitary()):
        assert np.allclose(unitary[[1, 2], [0, 1]], 1)


def test_blackbird_text_is_exact():
    tiny = np.array([[1, -1e-17j], [-1e-17j, 1], [-0.0, 3e-300]])
    for model in (bare(24, 3), bl.Tile(tiny, bl.Readout.bare(3, 2))):
        *_, mixing, measuring = blackbird.loads(*hardware.to_blackbird(model)).operations
        assert np.array_equal(mixing["args"][0], *hardware.to_unitary(model))
        assert measuring["op"] == "MeasureFock"


ROTATION = np.linalg.qr(np.random.default_rng(0).normal(size=(4, 4))).Q


@pytest.mark.parametrize(
    ("values", "mean"), [([0.5, 0.5 + 1e-13, 0.2, 0.2], [0] * 4), ([0.6, -0.4, 0.1, 0], [0.3, -0.2, 0, 0.1])]
)
def test_a_gbs_program_prepares_its_matrix_sign_and_all(sf, export, values, mean):
    B, mean = ROTATION * values @ ROTATION.T, np.array(mean, float)
    program = GBSProgram.encoding(B, mean, np.ones(4))
    state = sf.Engine("gaussian").run(*export(program, measure=False)).state
    # The state exp(½ a†Ba† + γa†)|0⟩ with real B has x-covariance (1 + B)/(1 − B), and ⟨a⟩ = γ/(1 − B).
    x_cov, one = state.cov()[:4, :4], np.eye(4)
    assert np.abs(np.linalg.solve(x_cov + one, x_cov - one) - B).max() < 1e-12
    assert np.abs(state.cov()[:4, 4:]).max() < 1e-12
    assert np.abs(state.means() - [*(2 * np.linalg.solve(one - B, mean)), 0, 0, 0, 0]).max() < 1e-12
    assert np.abs(hardware.to_mesh(program)[0].unitary() - program.interferometer).max() < 1e-12


@pytest.mark.release
def test_a_gbs_program_gives_our_probabilities(sf, export):
    B, mean = np.array([[0.5, -0.2], [-0.2, 0.1]]), np.array([0.3, -0.1])
    program = GBSProgram.encoding(B, mean, np.ones(2))
    state = sf.Engine("gaussian").run(*export(program, measure=False)).state
    moments = {(0, 0): 1, (1, 0): 0.3, (1, 1): -0.2 - 0.03, (2, 0): 0.5 + 0.09}
    for counts, moment in moments.items():
        ours = math.exp(program.log_exposures(np.array([counts]))[0]) * moment**2
        assert state.fock_prob(list(counts)) == pytest.approx(ours, abs=1e-10)


def test_each_file_in_a_zip_is_read_by_its_own_library(sf, tmp_path):
    model = tiled(2)
    for form in ("perceval", "blackbird", "unitary", "mesh"):
        zipfile.ZipFile(io.BytesIO(hardware.to_zip(model, form))).extractall(tmp_path)
    unitary = np.load(tmp_path / "tile-01.npy")
    assert np.array_equal(unitary[:, :2], bl.load(tmp_path / "model.npz").tiles[1].isometry)
    experiment = pcvl.serialization.deserialize_file(tmp_path / "tile-01.perceval.json")
    assert np.allclose(experiment.unitary_circuit().compute_unitary(), unitary, atol=1e-14)
    assert np.array_equal(sf.load(tmp_path / "tile-01.xbb").circuit[2].op.p[0], unitary)
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "tile-01.mesh.csv"), hardware.to_mesh(model)[1].table())


def test_what_a_target_cannot_express_is_refused():
    with pytest.raises(ValueError, match="no squeezed light"):
        hardware.to_perceval(GBSProgram.encoding(np.eye(2) / 2, np.zeros(2), np.ones(2)))
    with pytest.raises(ValueError, match="model must be"):
        hardware.to_unitary(np.eye(2))


def test_loading_strawberry_fields_leaves_other_libraries_as_they_were(sf):
    import rfc3987_syntax  # JupyterLab's, and the first thing to break under the wrong lark
    import scipy.integrate

    assert rfc3987_syntax.is_valid_syntax("iri", "http://127.0.0.1/lab")
    assert not hasattr(scipy.integrate, "simps")
    assert "pkg_resources" not in sys.modules


def test_without_the_extras_the_emulator_works_and_the_rest_names_its_install_command():
    script = """
import sys
sys.modules.update(dict.fromkeys(["perceval", "strawberryfields", "blackbird", "requests"]))
import bosonlab as bl
model = bl.Model([bl.Tile([[0.6], [0.8]], bl.Readout.bare(2, 1))])
print(bl.hardware.plan(model).submit().result(), bl.hardware.to_blackbird(model))
for export in (bl.hardware.to_perceval, bl.hardware.to_strawberryfields):
    try:
        export(model)
    except ImportError as error:
        print(error)
"""
    shown = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    for words in ("1,000 rows", "MeasureFock", 'install ".[hardware]"', 'install ".[strawberryfields]"'):
        assert words in shown
