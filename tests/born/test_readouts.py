"""Readouts against their definitions, written again here in plain Python."""

import itertools
import json
import math
from collections import defaultdict

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import bosonlab as bl
from bosonlab.born.readouts import ranks
from goodness import p_value

PATTERNS = ["000", "100", "011", "110", "100"]


def rank_of(outcome):
    return sum(math.comb(mode, place + 1) for place, mode in enumerate(outcome))


def number(row):
    return int("".join(map(str, row)), 2)


def every_row(bits):
    return np.array(list(itertools.product([0, 1], repeat=bits)), np.uint8)


def every_outcome(level):
    choose = itertools.combinations_with_replacement if level.keeps_collisions else itertools.combinations
    return list(choose(range(level.modes), level.photons))


def equation_12(outcome, modes, bits):
    if outcome[-1] == modes - 1:
        return rank_of(outcome[:-1]) % 2**bits
    return (math.comb(modes - 1, len(outcome) - 1) + rank_of(outcome)) % 2**bits


def bleed_rule(outcome, tower, index, star):
    level = tower[index]
    if index > 1:
        if outcome[-1] == level.modes - 1 and outcome[-2] < tower[index - 1].modes:
            return bleed_rule(outcome[:-1], tower, index - 1, star)
        working = list(range(tower[1].modes))
        for lower, upper in itertools.pairwise(tower[1 : index + 1]):
            working += range(lower.modes, lower.modes + upper.working - lower.working)
        if len(lit := [mode for mode in outcome if mode in working]) == 1:
            return working.index(lit[0])
        if star:
            return int(star, 2)
    return rank_of(outcome) % 2**level.bits


def small_readouts():
    return [
        bl.Readout.bare(6, 3),
        bl.Readout.rank(9, 3, bits=4),
        bl.Readout.rank(5, 2, bits=4),
        bl.Readout.rank(4, 4, bits=1),
        bl.Readout.parity(PATTERNS, 2),
        bl.Readout.parity(["0110", "1000"], 2),
        bl.Readout.from_function(lambda outcome: sum(outcome) % 8, 6, 2, bits=3),
        *bl.interpolation_tower(5),
        *bl.bleed_tower(4),
        *bl.bleed_tower(4, star="0110")[2:],
        bl.bleed_tower(4, dilution=2.5)[2],
        *bl.parity_tower(4)[:3],
    ]


def test_rank_is_the_place_in_the_list_of_outcomes():
    outcomes = sorted(itertools.combinations(range(18), 4), key=lambda outcome: outcome[::-1])
    level = bl.Readout.rank(18, 4, bits=9)
    assert [number(row) for row in level(outcomes)] == [place % 512 for place in range(len(outcomes))]
    assert level.outcomes().tolist() == [list(outcome) for outcome in outcomes]


@pytest.mark.parametrize(("modes", "photons"), [(70, 35), (67, 33), (178, 13), (10046, 97), (2**40, 3), (130, 129)])
@pytest.mark.parametrize("shots", [3, 300])
def test_ranks_are_exact_past_64_bits(modes, photons, shots, monkeypatch):
    if shots == 3:  # Python's integers, in place of the kernels
        monkeypatch.setattr(ranks, "_pieces", lambda *_: [])
    random = np.random.default_rng(0)
    outcomes = np.sort([random.choice(modes, photons, replace=False) for _ in range(shots)], axis=1)
    outcomes[0], outcomes[1] = np.arange(photons), np.arange(modes - photons, modes)
    level = bl.Readout.rank(modes, photons, bits=math.comb(modes, photons).bit_length())
    rows = level(outcomes)
    assert [number(row) for row in rows] == [rank_of(outcome) for outcome in outcomes.tolist()]
    assert np.array_equal(level.lift(rows), outcomes)


def test_the_last_of_35_photons_in_70_modes():
    assert number(bl.Readout.rank(70, 35, bits=67)([range(35, 70)])[0]) == 112186277816662845432 - 1


@settings(derandomize=True, deadline=None)
@given(st.integers(1, 60), st.integers(1, 2**300) | st.integers(1, 200))
def test_least_modes_is_least(photons, outcomes):
    modes = ranks.least_modes(photons, outcomes)
    assert math.comb(modes - 1, photons) < outcomes <= math.comb(modes, photons)


@pytest.mark.parametrize("level", bl.interpolation_tower(8), ids=str)
def test_interpolation_is_equation_12(level):
    outcomes = every_outcome(level)
    assert [number(row) for row in level(outcomes)] == [equation_12(o, level.modes, 8) for o in outcomes]


@pytest.mark.parametrize("options", [{}, {"star": "1010"}, {"dilution": 1.5}, {"photons": 3}])
def test_bleed_follows_its_three_rules(options):
    tower = bl.bleed_tower(4, **options)
    for index, level in enumerate(tower):
        outcomes = every_outcome(level)
        expected = [bleed_rule(outcome, tower, index, options.get("star")) for outcome in outcomes]
        assert [number(row) for row in level(outcomes)] == expected


def test_parity_xors_patterns_and_ignores_lost_photons():
    patterns = np.random.default_rng(0).integers(2, size=(9, 70))
    outcomes = np.random.default_rng(1).integers(-1, 9, size=(50, 3))
    expected = [sum(patterns[mode] * (mode >= 0) for mode in outcome) % 2 for outcome in outcomes]
    assert np.array_equal(bl.Readout.parity(patterns, 3)(outcomes), expected)


def test_parity_levels_hold_each_pattern_up_to_their_weight():
    for weight, level in enumerate(bl.parity_tower(6, photons=3), 1):
        lit = [tuple(pattern) for pattern in level.patterns if pattern.any()]
        assert sorted(lit) == [tuple(row) for row in every_row(6) if 0 < row.sum() <= weight]
        assert level.modes - len(lit) == level.photons == weight + 2
        shot = [[-1] * (level.photons - 2) + [1, level.modes - 2]]
        assert np.array_equal(level(shot)[0], level.patterns[1] ^ level.patterns[-2])


def test_bare_gives_the_occupied_modes():
    assert bl.Readout.bare(5, 2)([[3, 1]]).tolist() == [[0, 1, 0, 1, 0]]


@pytest.mark.parametrize("level", small_readouts(), ids=str)
def test_preimages_reach_and_lifts_agree_with_enumeration(level):
    outcomes, preimages = every_outcome(level), defaultdict(set)
    for outcome, row in zip(outcomes, level(outcomes), strict=True):
        preimages[number(row)].add(outcome)
    rows = every_row(level.bits)
    assert level.onto == (len(preimages) == len(rows))
    assert np.flatnonzero(level.reaches(rows)).tolist() == sorted(preimages)
    for row in rows:
        assert set(map(tuple, level.preimages(row, 10**4).tolist())) == preimages.get(number(row), set())
    reached = rows[sorted(preimages)]
    for how in ["deterministic", "stochastic"]:
        assert np.array_equal(level(level.lift(reached, how, rng=0)), reached)
    assert level.lift(reached[:0], "stochastic").shape == (0, level.photons)
    assert level(np.zeros((0, level.photons), int)).shape == (0, level.bits)


@pytest.mark.parametrize("level", small_readouts(), ids=str)
def test_stochastic_lifts_are_uniform(level):
    outcomes = every_outcome(level)
    read = level(outcomes)
    rows = np.unique(read, axis=0)
    shares = 1 / len(rows) / (read[:, None] == rows).all(axis=2).sum(axis=0)
    share_of = dict(zip(map(number, rows), shares, strict=True))
    expected = {outcome: share_of[number(row)] for outcome, row in zip(outcomes, read, strict=True)}
    data = rows[np.random.default_rng(1).integers(len(rows), size=40_000)]
    if len(outcomes) > 1:
        assert p_value(level.lift(data, "stochastic", rng=2), expected) > 1e-4
    if len(outcomes) > len(rows):  # the test does reject a lift that is not uniform
        assert p_value(level.lift(data, "deterministic"), expected) < 1e-9


def test_deterministic_lifts_are_those_of_the_hardness_argument_or_the_lowest():
    level, rows = bl.interpolation_tower(8)[0], every_row(8)
    for row, lifted in zip(rows, level.lift(rows).tolist(), strict=True):
        options = level.preimages(row).tolist()
        assert lifted == min(options, key=lambda outcome: (outcome[-1] != 12, rank_of(outcome)))
    tower = bl.bleed_tower(4)
    assert tower[3].lift([[0, 1, 0, 1]]).tolist() == [[2, 3, 15, 18]]


def large_levels():
    for bits in (64, 784):
        interpolation, bleed = bl.interpolation_tower(bits), bl.bleed_tower(bits)
        yield from [interpolation[0], interpolation[len(interpolation) // 2], *interpolation[-2:], *bleed[1:4]]
    yield from [bl.bleed_tower(64)[-1], bl.bleed_tower(64, star="01" * 32)[4], bl.Readout.rank(400, 20, bits=64)]


@pytest.mark.parametrize("level", list(large_levels()), ids=str)
def test_large_levels_read_their_lifts(level):
    rows = np.random.default_rng(0).integers(2, size=(200 if level.trainable else 6, level.bits), dtype=np.uint8)
    rows[0], rows[1], rows[2] = 0, 1, [0, 1] * (level.bits // 2)
    for how in ["deterministic", "stochastic"]:
        assert np.array_equal(level(level.lift(rows, how, rng=0)), rows)


@pytest.mark.parametrize("bits", [64, 784])
def test_large_levels_follow_their_definitions_on_random_outcomes(bits):
    random, interpolation, bleed = (np.random.default_rng(0), bl.interpolation_tower(bits)[0], bl.bleed_tower(bits))

    def draw(level):
        outcomes = np.sort([random.choice(level.modes - 1, level.photons, False) for _ in range(4)], axis=1)
        outcomes[::2, -1] = level.modes - 1
        return outcomes.tolist()

    outcomes = draw(interpolation)
    expected = [equation_12(outcome, interpolation.modes, bits) for outcome in outcomes]
    assert list(map(number, interpolation(outcomes))) == expected
    outcomes = draw(bleed[2]) + [[*outcome, bleed[2].modes - 1] for outcome in draw(bleed[1])]
    assert list(map(number, bleed[2](outcomes))) == [bleed_rule(o, bleed, 2, None) for o in outcomes]


@pytest.mark.parametrize("index", [5, 30, 63])
def test_huge_parity_levels_are_read_without_their_patterns(index):
    level, rows = bl.parity_tower(64)[index], np.random.default_rng(0).integers(2, size=(20, 64))
    assert np.array_equal(level(level.lift(rows)), rows)
    with pytest.raises(ValueError, match="too large"):
        _ = level.patterns


def test_collisions_and_lost_photons_are_never_read_as_something_else():
    outcomes, level = np.array([[0, 1], [2, 2], [-1, 3]]), bl.Readout.rank(5, 2, bits=3)
    assert level.accepts(outcomes).tolist() == [True, False, False]
    assert bl.Readout.parity(PATTERNS, 2).accepts(outcomes).all()
    with pytest.raises(ValueError, match="2 shots with a collision"):
        level(outcomes)


def test_unreachable_rows_are_counted_and_a_level_that_works_is_named():
    rows = every_row(4)
    with pytest.raises(ValueError, match=r"1 of the 16 rows.*level 2"):
        bl.bleed_tower(4)[0].lift(rows)
    with pytest.raises(ValueError, match=r"6 of the 16 rows.*Readout.rank\(7, 2, bits=4\)"):
        bl.Readout.rank(5, 2, bits=4).lift(rows)
    with pytest.raises(ValueError, match=r"5 of the 16 rows.*level 2"):
        bl.parity_tower(4)[0].require_reachable(rows)
    with pytest.raises(ValueError, match=r"Readout.bare\(4, 3\)"):
        bl.Readout.bare(4, 2).lift([[1, 1, 1, 0]])


def test_functions_and_tables_give_the_same_readout():
    outcomes = list(itertools.combinations(range(4), 2))
    table = bl.Readout.from_table({outcome[::-1]: f"{sum(outcome):03b}" for outcome in outcomes})
    assert table == bl.Readout.from_function(sum, 4, 2, bits=3)
    assert table == bl.Readout.from_function(lambda outcome: [*map(int, f"{sum(outcome):03b}")], 4, 2)
    assert table != bl.Readout.from_function(max, 4, 2, bits=3)
    sparse = bl.Readout.from_table({(0, 1): "11"}, modes=4, default="01")
    assert sparse([[0, 1], [2, 3]]).tolist() == [[1, 1], [0, 1]]


@pytest.mark.parametrize("level", [*small_readouts(), bl.bleed_tower(784)[-1], bl.parity_tower(784)[-1]], ids=str)
def test_records_rebuild_the_readout(level):
    record, arrays = level.to_record()
    rebuilt = bl.Readout.from_record(json.loads(json.dumps(record)), arrays)
    assert rebuilt == level
    assert hash(rebuilt) == hash(level)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(
    st.sampled_from(small_readouts()),
    st.sampled_from(["kind", "modes", "photons", "bits", "level", "star", "dilution", "base_photons", "rows"]),
    st.none() | st.integers() | st.floats() | st.text(max_size=4) | st.lists(st.integers()) | st.just(10**3000),
)
def test_a_tampered_record_gives_a_readout_or_our_error(level, name, value):
    record, arrays = level.to_record()
    try:
        rebuilt = bl.Readout.from_record(record | {name: value}, arrays)
    except ValueError:
        return
    assert 1 <= rebuilt.photons <= rebuilt.modes


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: bl.Readout.rank(3, 4, bits=2), "photons"),
        (lambda: bl.Readout.rank(10**100, 4000, bits=2), "limit"),
        (lambda: bl.Readout.rank(5, 2, bits=3)([[0, 5]]), "0 to 4"),
        (lambda: bl.Readout.rank(5, 2, bits=3)([[0.5, 2]]), "whole"),
        (lambda: bl.Readout.rank(5, 2, bits=3)([0, 1]), "shape"),
        (lambda: bl.Readout.rank(5, 2, bits=3).lift([[0, 1]]), "3 bits wide"),
        (lambda: bl.Readout.rank(5, 2, bits=3).lift([[0, 1, 1]], "best"), "stochastic"),
        (lambda: bl.Readout.rank(5, 2, bits=3).lift([[0, 1, 1]], "guided"), "model"),
        (lambda: bl.Readout.parity(["01", "011"], 1), "one width"),
        (lambda: bl.parity_tower(8)[-1].preimages("1" * 8), "no lift"),
        (lambda: bl.Readout.parity(["012"], 1), "only 0 and 1"),
        (lambda: bl.Readout.from_function(sum, 100, 5, bits=9), "at most 1,000,000"),
        (lambda: bl.Readout.from_function(sum, 5, 2), "bits="),
        (lambda: bl.Readout.from_function(sum, 5, 2, bits=2), "number 4"),
        (lambda: bl.Readout.from_table({}), "none"),
        (lambda: bl.Readout.from_table({(0, 2): "1"}), r"2 of the 3 outcomes.*\(0, 1\)"),
        (lambda: bl.Readout.from_table({(0, 1): "1", (1, 0): "0"}), "twice"),
        (lambda: bl.Readout.from_table({(1, 1): "1"}), "collisions"),
    ],
)
def test_bad_input_is_explained(call, message):
    with pytest.raises(ValueError, match=message):
        call()
