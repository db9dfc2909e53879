import interferometer
import numpy as np
import pytest
from scipy.stats import unitary_group

from bosonlab.optics.mesh import complete_unitary, rectangular_mesh

AWKWARD = {
    "one mode": np.array([[1j]]),
    "swap": np.eye(2)[::-1],
    "identity": np.eye(6),
    "4-cycle": np.roll(np.eye(4), 1, axis=0),
    "reversal": np.eye(5)[::-1],
    "60-point DFT": np.fft.fft(np.eye(60)) / np.sqrt(60),
    "blocks": np.kron(np.eye(3), unitary_group.rvs(3, random_state=0)),
    "nearly the identity": np.array([[1, -1e-200j, 0], [-1e-200j, 1, 0], [0, 0, -1]]),
    "column-major": np.asfortranarray(unitary_group.rvs(7, random_state=1)),
    **{f"Haar {m}": unitary_group.rvs(m, random_state=m) for m in (2, 3, 8, 13)},
}


def multiply_out(table, modes):
    """The documented meaning of the table, one full matrix an element."""
    total = np.eye(modes, dtype=complex)
    for element, _, j, theta, phi in table.itertuples(index=False):
        step = np.eye(modes, dtype=complex)
        step[j, j] = np.exp(1j * phi)
        if element == "beam splitter":
            coupler = [[np.cos(theta), -np.sin(theta)], [np.sin(theta), np.cos(theta)]]
            step[j : j + 2] = coupler @ step[j : j + 2]
        total = step @ total
    return total


@pytest.mark.parametrize("name", AWKWARD)
def test_the_settings_rebuild_the_matrix(name):
    U = AWKWARD[name]
    before = U.copy()
    mesh = rectangular_mesh(U)
    assert np.array_equal(U, before)
    assert np.all((mesh.theta >= 0) & (mesh.theta <= np.pi / 2) & (mesh.phi >= 0) & (mesh.phi <= 2 * np.pi))
    assert np.abs(mesh.unitary() - U).max() < 1e-12
    assert np.abs(multiply_out(mesh.table(), len(U)) - U).max() < 1e-12


@pytest.mark.parametrize("m", [3, 4, 9, 24, 256])
def test_the_mesh_is_a_brick_wall(m):
    U = unitary_group.rvs(m, random_state=0)
    mesh = rectangular_mesh(U)
    bricks = [(column, j) for column in range(m) for j in range(column % 2, m - 1, 2)]
    assert list(zip(mesh.column, mesh.mode, strict=True)) == bricks
    assert np.abs(mesh.unitary() - U).max() < 1e-12


def test_another_library_reads_the_settings_and_finds_the_same_angles():
    U = unitary_group.rvs(6, random_state=2)
    mesh = rectangular_mesh(U)
    theirs = interferometer.Interferometer()
    for j, theta, phi in zip(mesh.mode, mesh.theta, mesh.phi, strict=True):
        theirs.add_BS(interferometer.Beamsplitter(j + 1, j + 2, theta, phi))
    theirs.output_phases = mesh.output_phases
    assert np.abs(theirs.calculate_transformation() - U).max() < 1e-12
    angles = [splitter.theta for splitter in interferometer.square_decomposition(U).BS_list]
    assert np.allclose(np.sort(angles), np.sort(mesh.theta), atol=1e-10)


@pytest.mark.parametrize("V", [unitary_group.rvs(9, random_state=3)[:, :3], np.eye(5)[:, [3, 1]]])
def test_an_isometry_keeps_its_columns(V):
    U = complete_unitary(V)
    assert np.abs(U[:, : V.shape[1]] - V).max() < 1e-14
    assert np.abs(U.conj().T @ U - np.eye(len(V))).max() < 1e-14
    assert np.abs(rectangular_mesh(V).unitary() - U).max() < 1e-12


def test_a_rounded_isometry_gives_an_exact_unitary():
    V = unitary_group.rvs(9, random_state=3)[:, :3].round(6)
    U = complete_unitary(V)
    assert np.abs(U.conj().T @ U - np.eye(9)).max() < 1e-14
    assert np.abs(U[:, :3] - V).max() < 1e-5


def test_bad_matrices_are_refused():
    with pytest.raises(ValueError, match=r"orthonormal|isometry"):
        rectangular_mesh(np.ones((3, 3)))
    with pytest.raises(ValueError, match="2,048 modes"):
        complete_unitary(np.eye(65536, 1))
