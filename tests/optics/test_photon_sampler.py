import os
import subprocess
import sys

import numpy as np
import pytest

import bosonlab as bl
import optics_truth as truth
from goodness import p_value


@pytest.mark.parametrize(("modes", "photons"), [(7, 1), (3, 2), (5, 3), (4, 4), (6, 5), (6, 6)])
def test_samples_follow_the_exact_distribution(modes, photons):
    V = bl.random_isometry(modes, photons, rng=modes)
    assert p_value(bl.sample_photons(V, 60_001, rng=0), truth.distribution(V)) > 1e-3


@pytest.mark.parametrize("noise", [(0.7, 1), (1, 0.6), (0.8, 0.5), (1, 0), (0, 1)])
def test_noisy_samples_follow_the_exact_distribution(noise):
    V = bl.random_isometry(4, 3, rng=1)
    outcomes, right = bl.sample_photons(V, 60_000, bl.Noise(*noise), rng=0), truth.distribution(V, *noise)
    assert (outcomes == -1).all() if noise[0] == 0 else p_value(outcomes, right) > 1e-3
    assert noise[0] == 0 or p_value(outcomes[:5000], right) > 1e-3  # the order of shots carries no pattern


@pytest.mark.parametrize("wrong", [bl.Noise(1, 0.9), bl.Noise(1, 0), bl.Noise(0.999, 1)])
def test_the_chi_square_test_rejects_wrong_samplers(wrong):
    V = bl.random_isometry(5, 3, rng=5)
    assert p_value(bl.sample_photons(V, 60_000, wrong, rng=0), truth.distribution(V)) < 1e-6


def test_many_photons_have_the_exact_parities():
    V, words = bl.random_isometry(16, 12, rng=0), np.random.default_rng(0).random((30, 16)) < 0.15
    exact = bl.parity_expectation(V, words).value

    def worst(noise):
        signs = 1 - 2 * (words[:, bl.sample_photons(V, 8000, noise, rng=0)].sum(axis=2) % 2)
        return np.abs(signs.mean(axis=1) - exact).max() * np.sqrt(8000)

    assert worst(None) < 4 < worst(bl.Noise(indistinguishability=0))


def test_photons_may_share_an_input():
    V = bl.random_isometry(4, 2, rng=0)
    right = {outcome: p / 2 for outcome, p in truth.distribution(V[:, [0, 0, 1]]).items()}
    assert p_value(bl.sample_photons(V, 50_000, inputs=[0, 0, 1], rng=0), right) > 1e-3


def test_a_permutation_sends_photons_where_its_columns_point():
    U = np.roll(np.eye(4), 1, axis=0)
    assert (bl.sample_photons(U[:, :2], 100, rng=0) == [1, 2]).all()


def test_a_seed_gives_the_same_result_in_any_process_on_any_number_of_threads():
    program = """
import hashlib, numpy as np, bosonlab as bl
V, words = bl.random_isometry(40, 12, rng=0), np.random.default_rng(0).random((300, 40)) < 0.1
pair = bl.sample_photons(np.array([[1, 1], [1, -1]]) / 2**0.5, 10**5, rng=0)
assert (pair[:, 0] == pair[:, 1]).all()
gradient = bl.parity_loss(V, words, np.zeros(300), 500, rng=0)[1]
parts = [pair, bl.sample_photons(V, 300, rng=0), gradient, np.array(bl.permanent(V[:20] @ V[20:].T))]
print(hashlib.sha256(b"".join(part.tobytes() for part in parts)).hexdigest())
"""
    runs = [
        subprocess.check_output([sys.executable, "-c", program], env=os.environ | {"BOSONLAB_THREADS": threads})
        for threads in "12"
    ]
    assert runs[0] == runs[1]


def test_no_shots_give_an_empty_array():
    assert bl.sample_photons(truth.SPLITTER, 0).shape == (0, 2)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((np.ones((3, 2)), 5), "isometry"),
        ((np.eye(3)[:2], 5), r"U\[:, :k\]"),
        ((np.eye(3), -1), "shots"),
        ((np.eye(3), 2.5), "shots"),
        ((np.eye(3), 10**12), "shots"),
        ((np.eye(60), 1), "At most 30"),
        ((np.eye(3), 1, 0.5), "Noise"),
    ],
)
def test_bad_input_names_its_cause(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        bl.sample_photons(*arguments)
