"""Interventional Shapley values of any function of a matrix, whose players are sets of columns."""

from collections.abc import Callable, Sequence
from math import comb

import numpy as np

from msiscreen.evaluation.risk import Floats

Function = Callable[[Floats], Floats]
# Coalitions as flags (coalition, player), and the map from their worth to the players' values.
Game = tuple[np.ndarray, Floats]
EXACT_UP_TO = 6
CELLS_AT_ONCE = 4_000_000


def coalitions_needed(players: int) -> int:
    """For one patient and one background row."""
    return 2**players if players <= EXACT_UP_TO else 2 * (players + 1)


def shapley_values(
    function: Function, rows: Floats, background: Floats, players: Sequence[np.ndarray], seed: int
) -> Floats:
    """Shaped (row, player). A row's values sum to its output less the background's mean output.

    Exact for few players. Otherwise each background row takes one random order and its reverse,
    which is exact for interactions of pairs. No row's values depend on the other rows.
    """
    owner = np.empty(rows.shape[1], int)
    for player, columns in enumerate(players):
        owner[columns] = player
    rng, count = np.random.default_rng(seed), len(players)
    values = np.zeros((len(rows), count))
    for reference in background:
        present, weights = _every(count) if count <= EXACT_UP_TO else _walk(rng.permutation(count))
        own = present[:, owner]
        step = max(1, CELLS_AT_ONCE // own.size)
        for start in range(0, len(rows), step):
            mixed = np.where(own, rows[start : start + step, None], reference)
            worth = function(mixed.reshape(-1, len(owner))).reshape(len(mixed), -1)
            values[start : start + step] += worth @ weights
    return values / len(background)


def _every(count: int) -> Game:
    """φᵢ = Σ over S without i of (v(S ∪ i) − v(S)) / (n × C(n − 1, |S|))."""  # noqa: RUF002
    present = (np.arange(2**count)[:, None] >> np.arange(count) & 1).astype(bool)
    shares = np.array([1 / (count * comb(count - 1, size)) for size in range(count)])
    others = present.sum(axis=1, keepdims=True) - present
    return present, np.where(present, 1, -1) * shares[others]


def _walk(order: np.ndarray) -> Game:
    """Players join in this order, and then in the reverse. Each is paid the step that it makes."""
    steps = np.arange(len(order) + 1)[:, None]
    forwards, backwards = order < steps, order >= steps
    paid = (order + 1 == steps).astype(float) - (order == steps)
    return np.vstack([forwards, backwards]), np.vstack([paid, -paid]) / 2


def leverage(function: Function, rows: Floats, blocks: Sequence[np.ndarray], tries: int) -> Floats:
    """How far each block alone moves the output: a cheap guide to which deserve to be players.

    A number goes from its 10th to its 90th centile, and a category through its levels.
    """
    low, high = np.quantile(rows, [0.1, 0.9], axis=0)
    low, high = np.where(low < high, [low, high], [rows.min(axis=0), rows.max(axis=0)])
    probes = [
        np.unique(rows[:, block], axis=0) if len(block) > 1 else np.array([low[block], high[block]])
        for block in blocks
    ]
    moves = np.zeros(len(blocks))
    step = max(1, CELLS_AT_ONCE // (2 * rows.shape[1]))
    for reference in rows[np.linspace(0, len(rows) - 1, tries + 2)[1:-1].astype(int)]:
        for start in range(0, len(blocks), step):
            part = slice(start, start + step)
            ends = np.cumsum([len(probe) for probe in probes[part]])
            tried = np.tile(reference, (ends[-1], 1))
            for block, probe, end in zip(blocks[part], probes[part], ends, strict=True):
                tried[end - len(probe) : end, block] = probe
            moves[part] += [np.ptp(own) for own in np.split(function(tried), ends[:-1])]
    return moves / tries
