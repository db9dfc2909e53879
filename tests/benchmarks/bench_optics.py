"""Permanents, sampling and the training loss, each beside its fastest peer."""

import os
import tempfile
from functools import partial

import numpy as np
from timing import clock, duration, heading, race, row, seconds

import bosonlab as bl
from bosonlab._threads import serial_blas, spread
from bosonlab.optics.isometries import complex_normal

os.environ.setdefault("PCVL_PERSISTENT_PATH", tempfile.mkdtemp())
rng = np.random.default_rng(0)


def permanents():
    import exqalibur
    import thewalrus
    from piquasso._math.permanent import permanent as piquasso_permanent

    heading("Permanents")
    for size, kind in [
        *((size, "complex") for size in (8, 9, 10, 11, 12, 14, 18, 19, 20, 22, 24, 28)),
        *((size, "real") for size in (9, 11, 18, 21)),
    ]:
        A = complex_normal((size, size), rng) / np.sqrt(size)
        A, ones = A if kind == "complex" else A.real.copy(), np.ones(size, np.int32)
        perceval = exqalibur.permanent_cx if kind == "complex" else exqalibur.permanent_fl
        peers = {
            "Perceval": lambda A=A, perceval=perceval: perceval(A),
            "Perceval (Glynn)": lambda A=A, perceval=perceval: perceval(A, "glynn"),
            "thewalrus": lambda A=A: thewalrus.perm(A),
            "Piquasso": partial(piquasso_permanent, A.astype(complex), ones, ones),
        }
        assert np.isclose(bl.permanent(A), peers["Perceval"](), rtol=1e-6, atol=0)
        race(f"{kind}, n = {size}", lambda A=A: bl.permanent(A), peers, 3 if size < 18 else 15, 4 if size >= 18 else 1)


def sampling():
    import perceval

    heading("Sampling")
    sizes = [(13, 3, 10**5), (24, 4, 10**5), (36, 6, 30_000), (49, 7, 20_000), (64, 8, 10_000), (121, 11, 2000)]
    for modes, photons, shots in [*sizes, (144, 12, 1000), (256, 16, 200), (256, 20, 16), (256, 22, 8)]:
        U = bl.random_isometry(modes, modes, rng=rng)
        backend = perceval.Clifford2017Backend()
        backend.set_circuit(perceval.Unitary(perceval.Matrix(U)))
        backend.set_input_state(perceval.FockState([1] * photons + [0] * (modes - photons)))
        race(
            f"{shots:,} shots, m = {modes}, k = {photons}",
            lambda V=U[:, :photons], shots=shots: bl.sample_photons(V, shots, rng=0),
            {"Perceval": lambda backend=backend, shots=shots: backend.samples(shots)},
            2 if photons < 7 else 3 if photons < 12 else 7,
        )


def jax_loss():
    """The same unbiased estimator, in float32, with sign vectors drawn beforehand and shared by all words."""
    import jax
    import jax.numpy as jnp

    def one_word(V, word, target, signs):
        W = jnp.eye(V.shape[1]) - 2 * (V.conj().T * word) @ V
        X = jnp.prod(signs * (signs @ W.T), axis=1).real
        pairs = (X.sum() ** 2 - (X**2).sum()) / (len(X) * (len(X) - 1))
        return pairs - 2 * X.mean() * target + target**2

    step = jax.jit(jax.value_and_grad(lambda V, *rest: jax.vmap(one_word, (None, 0, 0, None))(V, *rest).mean()))

    def prepare(V, words, targets, samples):
        signs = rng.choice([-1.0, 1.0], (samples, V.shape[1]))
        arrays = [jnp.asarray(V, jnp.complex64), *(jnp.asarray(x, jnp.float32) for x in (words, targets, signs))]
        return lambda: jax.block_until_ready(step(*arrays))

    return prepare


def loss():
    heading("Loss and gradient")
    peer = jax_loss()
    for modes, photons, count, samples, weight in [
        (24, 4, 512, 512, 2),
        (81, 9, 500, 200, 2),
        (225, 15, 333, 500, 4),
        (256, 16, 512, 512, 2),
        (256, 16, 512, 512, 128),
        (1024, 32, 256, 512, 2),
        (1024, 32, 256, 512, 512),
        (2500, 50, 100, 300, 8),
        (10_000, 100, 32, 256, 2),
    ]:
        V, words = bl.random_isometry(modes, photons, rng=rng), rng.random((count, modes)) < weight / modes
        arguments = (V, words, rng.uniform(-1, 1, count), samples)
        race(
            f"m = {modes}, k = {photons}, {count} words of weight {weight}, {samples} samples",
            lambda arguments=arguments: bl.parity_loss(*arguments, rng=0),
            {"JAX": peer(*arguments)},
            4 if photons < 16 else 10,
        )
    V, words, square = (
        bl.random_isometry(1024, 32, rng=rng),
        rng.random((256, 1024)) < 2 / 1024,
        np.ones((1024,) * 2, "f4"),
    )
    with serial_blas():
        ours, products = seconds(
            lambda: bl.parity_loss(V, words, np.zeros(256), 512, rng=0),
            lambda: spread(lambda _: square @ square, range(4)),
        )
    share = 8 * 32**2 * 256 * 512 / ours / (4 * 2 * 1024**3 / products)
    row(
        "k = 32, counting 8k² operations",
        duration(ours),
        f"{share:.0%} of the matrix-product rate",
        "50%",
        share >= 0.5,
    )


def exact_probabilities():
    import perceval

    def listed(kind, U, photons):
        backend = kind()
        backend.set_circuit(perceval.Unitary(perceval.Matrix(U)))
        backend.set_input_state(perceval.FockState([1] * photons + [0] * (len(U) - photons)))
        return backend.all_prob()

    heading("Exact probabilities of all outcomes")
    for modes, photons in [(7, 2), (25, 4), (31, 6), (12, 10)]:
        U = bl.random_isometry(modes, modes, rng=rng)
        kinds = {"Perceval (SLOS)": perceval.SLOSBackend, "Perceval (SLAP)": perceval.SLAPBackend}
        peers = {name: partial(listed, kind, U, photons) for name, kind in kinds.items()}
        ours = partial(bl.outcome_distribution, U[:, :photons])
        assert np.allclose(ours()[1], peers["Perceval (SLOS)"](), rtol=1e-6, atol=1e-18)
        race(f"m = {modes}, k = {photons}", ours, peers, 2)


def others():
    heading("Other optics")
    for modes, photons, shots in [(24, 3, 10**4), (24, 3, 10**6), (101, 13, 10**4)]:
        V, noise = bl.random_isometry(modes, photons, rng=rng), bl.Noise(0.8, 0.9)
        clock(
            f"{shots:,} noisy shots, m = {modes}, k = {photons}",
            lambda V=V, n=shots, noise=noise: bl.sample_photons(V, n, noise),
        )
    for modes, photons, samples in [(24, 3, None), (99, 10, None), (199, 15, None), (999, 31, 1000)]:
        V, words = bl.random_isometry(modes, photons, rng=rng), rng.random((1000, modes)) < 3 / modes
        label = f"1,000 parities, k = {photons}, {samples or 'exact'}"
        clock(label, lambda V=V, words=words, samples=samples: bl.parity_expectation(V, words, samples))


def run(data):
    permanents()
    sampling()
    loss()
    exact_probabilities()
    others()
