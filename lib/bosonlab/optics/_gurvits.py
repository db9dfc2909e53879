"""The kernel behind parities: X = Re Π_i x_i (Wx)_i over sign vectors x, and its gradient, a word to a lane.

All lanes share their sign vectors, so row i of Wx is a sum of k/4 table entries, one for every four signs, in
place of k products. Each lane flips a random set of coordinates, which makes the words' errors uncorrelated.
"""

import numpy as np

from bosonlab._threads import Array, kernel
from bosonlab.optics._lanes import add_conjugate, inner, load, mix, packs, store, times_conjugate

_CHUNK = 512  # sign vectors held at once
Spare = tuple[Array, Array]  # room for `_gather`, and for k more complex packs


@kernel
def _random_bits(key: int, counter: int) -> int:
    """Return 32 bits of SplitMix64's stream `key` at position `counter`."""
    z = np.uint64(key) + np.uint64(counter) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ z >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ z >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return np.int64((z ^ z >> np.uint64(31)) >> np.uint64(32))  # type: ignore[return-value]


@kernel
def _choose_signs(k: int, first: int, count: int, key: int, entries: Array, products: Array) -> None:
    """Write the table entries of `count` sign vectors, and start each product at Π x. Key 0 counts in order."""
    groups = entries.shape[1]
    for s in range(count):
        bits, odd = first + s, 0
        for group in range(groups):
            if key and group % 8 == 0:
                bits = _random_bits(key, (first + s) * groups + group)
            four = bits & ((1 << min(4, k - 4 * group)) - 1)
            entries[s, group] = 16 * group + four
            odd ^= 0x6996 >> four & 1  # the parities of 0 to 15
            bits >>= 4
        store(products, s, 1.0 - 2 * odd)


@kernel
def _forward(W: Array, k: int, entries: Array, count: int, table: Array, rows: Array, products: Array) -> None:
    """Fill rows[i, s] with (Wx)_i, and products[i + 1, s] with the product up to it."""
    chunk, groups = entries.shape
    for i in range(k):
        for group in range(groups):
            at, column, width = 16 * group, i * k + 4 * group, min(4, k - 4 * group)
            total = load(W, column)
            for j in range(1, width):
                total += load(W, column + j)
            store(table, at, total)
            for j in range(width):
                step = load(W, column + j) * 2.0
                for entry in range(at, at + (1 << j)):
                    store(table, entry + (1 << j), load(table, entry) - step)
        for s in range(count):
            row = load(table, entries[s, 0])
            for group in range(1, groups):
                row += load(table, entries[s, group])
            store(rows, i * chunk + s, row)
            store(products, (i + 1) * chunk + s, load(products, i * chunk + s) * row)


@kernel
def _backward(D: Array, k: int, entries: Array, count: int, table: Array, rows: Array, products: Array) -> None:
    """Add Σ_s weight_s · ∂X_s/∂W to D: `_forward` in reverse. The weights come in as the last products."""
    chunk, groups = entries.shape
    for i in range(k - 1, -1, -1):
        for entry in range(16 * groups):
            store(table, entry, 0.0)
        for s in range(count):
            later = load(products, k * chunk + s)
            others = load(products, i * chunk + s) * later
            store(products, k * chunk + s, later * load(rows, i * chunk + s))
            for group in range(groups):
                entry = entries[s, group]
                store(table, entry, load(table, entry) + others)
        for group in range(groups):
            at, column, width = 16 * group, i * k + 4 * group, min(4, k - 4 * group)
            for j in range(width - 1, -1, -1):
                negative = load(table, at + (1 << j))
                store(table, at, load(table, at) + negative)
                for entry in range(at + 1, at + (1 << j)):
                    negative += load(table, entry + (1 << j))
                    store(table, entry, load(table, entry) + load(table, entry + (1 << j)))
                store(D, column + j, load(D, column + j) - negative * 2.0)
            for j in range(width):
                store(D, column + j, load(D, column + j) + load(table, at))


@kernel
def _list_modes(words: Array, modes: Array) -> Array:
    """Return the modes in any of `words`, at the start of `modes`."""
    for mode in range(len(modes)):
        modes[mode] = 0
    for lane in range(len(words)):
        for mode in range(len(modes)):
            modes[mode] |= words[lane, mode]
    used = 0
    for mode in range(len(modes)):
        if modes[mode]:
            modes[used], used = mode, used + 1
    return modes[:used]


@kernel
def _gather(V: Array, words: Array, modes: Array, columns: Array, masks: Array) -> None:
    """Load a pack of modes: V's `columns` there, and in `masks` each mode's words, then each word's modes."""
    lanes = masks.shape[1]
    for row in range(2 * lanes):
        store(masks, row, 0.0)
    for a in range(V.shape[1]):
        store(columns, a, 0.0)
    for j in range(len(modes)):
        for a in range(V.shape[1]):
            columns[a, 0, j], columns[a, 1, j] = V[modes[j], a].real, V[modes[j], a].imag
        for word in range(len(words)):
            masks[j, word] = masks[lanes + word, j] = words[word, modes[j]]


@kernel
def _overlaps(V: Array, words: Array, modes: Array, W: Array, spare: Spare) -> None:
    """Fill the lower half of W with each word's V_α†V_α."""
    k, (columns, masks) = V.shape[1], spare
    for at in range(k * k):
        store(W, at, 0.0)
    for first in range(0, len(modes), masks.shape[1]):
        block = modes[first : first + masks.shape[1]]
        _gather(V, words, block, columns, masks)
        for a in range(k):
            for b in range(a + 1):
                store(columns, k + b, times_conjugate(load(columns, b), load(columns, a)))
            for b in range(a + 1):
                store(W, a * k + b, load(W, a * k + b) + mix(masks, 0, columns, k + b))


@kernel
def _pull_back(V: Array, words: Array, modes: Array, H: Array, spare: Spare, G: Array) -> None:
    """Add V_α·Hᵀ to each word's rows of G, given the lower half of its Hermitian H."""
    k, (columns, masks) = V.shape[1], spare
    for first in range(0, len(modes), masks.shape[1]):
        block = modes[first : first + masks.shape[1]]
        _gather(V, words, block, columns, masks)
        for a in range(k):
            store(columns, k + a, mix(masks, masks.shape[1], H, a * k + a) * load(columns, a))
            for b in range(a):
                entry = mix(masks, masks.shape[1], H, a * k + b)
                store(columns, k + a, load(columns, k + a) + entry * load(columns, b))
                store(columns, k + b, load(columns, k + b) + times_conjugate(load(columns, a), entry))
        for j in range(len(block)):
            for a in range(k):
                G[block[j], a] += complex(columns[k + a, 0, j], columns[k + a, 1, j])


@kernel
def parity_moments(
    V: Array,
    words: Array,
    transmittance: float,
    overlap: float,
    samples: int,
    key: int,
    weights: Array,
    moments: Array,
    G: Array,
) -> None:
    """Write each word's mean X and mean X² to `moments`, over random signs or, for key 0, all 2^(k−1).

    Unless G is empty, add to it the gradient of a loss with ∂loss/∂X_s = w₀ + w₁·mean(X) + w₂·X_s, where
    (w₀, w₁, w₂) is the word's row of `weights`.
    """
    m, k = V.shape
    chunk, groups = min(samples, _CHUNK), (k + 3) // 4
    room = packs(2 * k * k + 16 * groups + (2 * k + 1) * chunk, V)
    W, D, room = room[: k * k], room[k * k : 2 * k * k], room[2 * k * k :]
    table, room = room[: 16 * groups], room[16 * groups :]
    rows, products = room[: k * chunk], room[k * chunk :]
    flips, scratch = packs(k, V.real), packs(2, V.real)
    width, listed, entries = flips.shape[1], np.empty(m, np.int32), np.empty((chunk, groups), np.uint32)
    spare = packs(2 * k, V), packs(2 * width, V.real)
    for start in range(0, len(words), width):
        batch = words[start : start + width]
        lanes, modes = len(batch), _list_modes(batch, listed)
        _overlaps(V, batch, modes, W, spare)
        for a in range(k):
            bits = _random_bits(key, -1 - start * k - a) if key else 0
            for lane in range(width):
                flips[a, lane] = 1 - 2 * (bits >> lane & 1)
            for b in range(a + 1):
                scale = load(flips, a) * load(flips, b) * (-2 * transmittance * (1.0 if a == b else overlap))
                entry = load(W, a * k + b) * scale + (1.0 if a == b else 0.0)
                store(W, b * k + a, add_conjugate(0.0, entry))
                store(W, a * k + b, entry)

        stream = _random_bits(key, start) << 31 ^ key | 1 if key else 0

        for lane in range(start, start + lanes):
            moments[lane, 0] = moments[lane, 1] = 0.0
        for first in range(0, samples, chunk):
            count = min(chunk, samples - first)
            _choose_signs(k, first, count, stream, entries, products)
            _forward(W, k, entries, count, table, rows, products)
            store(scratch, 0, 0.0)
            total = squares = load(scratch, 0)
            for s in range(count):
                X = inner(load(products, k * chunk + s), 1.0)
                total += X
                squares += X * X
            store(scratch, 0, total)
            store(scratch, 1, squares)
            for lane in range(lanes):
                moments[start + lane, 0] += scratch[0, lane] / samples
                moments[start + lane, 1] += scratch[1, lane] / samples
        if len(G) == 0:
            continue

        for lane in range(lanes):
            word = start + lane
            scratch[0, lane] = weights[word, 0] + weights[word, 1] * moments[word, 0]
            scratch[1, lane] = weights[word, 2]
        for at in range(k * k):
            store(D, at, 0.0)
        for first in range(0, samples, chunk):
            count = min(chunk, samples - first)
            if samples > chunk:
                _choose_signs(k, first, count, stream, entries, products)
                _forward(W, k, entries, count, table, rows, products)
            for at in range(k * chunk, k * chunk + count):
                store(products, at, load(scratch, 0) + load(scratch, 1) * inner(load(products, at), 1.0))
            _backward(D, k, entries, count, table, rows, products)
        for a in range(k):
            for b in range(a + 1):  # −2η·S∘(D + D†) takes the place of W
                scale = load(flips, a) * load(flips, b) * (-2 * transmittance * (1.0 if a == b else overlap))
                store(W, a * k + b, add_conjugate(load(D, a * k + b), load(D, b * k + a)) * scale)
        _pull_back(V, batch, modes, W, spare, G)
