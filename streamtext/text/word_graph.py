"""Bell's word graph (3.3): the cheapest paths through a line's letter detections.

Positions along the line are the nodes. A detection is an edge from its start to its end, and
any position can be stepped over at the cost of there being no letter.
"""

from typing import NamedTuple

import numpy as np

from streamtext.geometry import Array
from streamtext.jit import kernel, part


class WordGraph(NamedTuple):
    edges: Array  # int (n, 3): start, end and letter, sorted by start; letters count from 1
    edge_costs: Array  # (n,)
    gap_costs: Array  # (positions,)


@part
def _offer(costs: Array, states: Array, cost: float, state: tuple) -> None:
    """Keeps a path among a node's best, in place of a costlier one with the same letters."""
    slot = 0
    for k in range(len(costs)):
        if states[k, 0] == state[0] and states[k, 2] == state[2] and costs[k] < np.inf:
            slot = k
            break
        if costs[k] > costs[slot]:
            slot = k
    if cost < costs[slot]:
        costs[slot] = cost
        for i in range(5):
            states[slot, i] = state[i]


@kernel
def _search(edges: Array, edge_costs: Array, gap_costs: Array, pairs: Array, width: int) -> tuple:
    end = len(gap_costs)
    costs = np.full((end + 1, width), np.inf)
    # A path's hash, last letter, whether that letter ends here, previous node, previous slot.
    states = np.zeros((end + 1, width, 5), np.int64)
    costs[0, 0] = 0.0
    first = 0
    for node in range(end):
        last = first
        while last < len(edges) and edges[last, 0] == node:
            last += 1
        for k in range(width):
            if costs[node, k] == np.inf:
                continue
            code, previous, touching = states[node, k, 0], states[node, k, 1], states[node, k, 2]
            cost = costs[node, k] + gap_costs[node]
            _offer(costs[node + 1], states[node + 1], cost, (code, previous, np.int64(0), node, k))
            for e in range(first, last):
                to, letter = edges[e, 1], edges[e, 2]
                if not (touching and letter == previous):  # a double letter has a gap in it
                    cost = costs[node, k] + edge_costs[e] + pairs[previous, letter]
                    state = (code * 1000003 + letter, letter, np.int64(1), node, k)
                    _offer(costs[to], states[to], cost, state)
        first = last
    paths = np.zeros((width, end), np.int64)  # each letter at its start, 0 elsewhere
    totals = costs[end]
    for k in range(width):
        totals[k] += pairs[states[end, k, 1], 0]
        node, slot = end, k
        while node > 0 and totals[k] < np.inf:
            state = states[node, slot]
            node, slot = state[3], state[4]
            paths[k, node] = state[1] * state[2]
    return paths, totals


def best_paths(graph: WordGraph, pair_costs: Array, count: int) -> list[tuple[list[int], float]]:
    """Up to `count` paths with their costs, the cheapest first.

    `pair_costs[a, b]` is the cost of letter b after letter a, where 0 is the word's boundary.
    """
    paths, costs = _search(*graph, pair_costs, count)
    ranked = sorted(zip(costs.tolist(), paths.tolist(), strict=True))
    return [([c for c in path if c], cost) for cost, path in ranked if cost < np.inf]


@kernel
def _letter_runs(probabilities: Array, floor: float) -> tuple[Array, Array]:
    steps, classes = probabilities.shape
    edges, costs = [], []
    for start in range(steps):
        for letter in range(1, classes):
            end, cost = start, 0.0
            while end < steps and probabilities[end, letter] > floor:
                cost -= np.log(probabilities[end, letter])
                end += 1
                edges.append((start, end, letter))
                costs.append(cost)
    table = np.empty((len(edges), 3), np.int64)
    for i, edge in enumerate(edges):
        table[i, 0], table[i, 1], table[i, 2] = edge
    return table, np.array(costs)


def ctc_graph(probabilities: Array, floor: float = 0.004) -> WordGraph:
    """The graph of a CTC lattice: every run of steps in which a letter is plausible."""
    edges, costs = _letter_runs(probabilities, floor)
    return WordGraph(edges, costs, -np.log(probabilities[:, 0] + 1e-9))
