"""Zhu 2.3: groups letter components into lines in two stages, and breaks the lines into words."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from streamtext.engines.zhu.components import Components
from streamtext.geometry import Array
from streamtext.jit import kernel, part
from streamtext.timing import stage


class Rules(NamedTuple):
    """The paper's values are the defaults. Lengths are in letter heights."""

    t: float = 0.0  # the least probability of a letter
    t_p: float = 0.25  # the least mean probability of a group
    t_color: float = 40.0
    t_h: float = 2.3
    t_occp: float = 2.5
    t_h1: float = 0.3  # Eq. 1
    t_h2: float = 0.7
    reach: float = 2.0
    solid: float = 0.8  # one or two components that fill this much of their boxes are no word,
    neighbour_reach: float = 3.0  # unless a word lies within this many of their widths


@dataclass(frozen=True)
class Groups:
    """Candidate words, as parallel arrays."""

    boxes: Array  # (n, 4): left, top, right, bottom
    letters: Array
    probabilities: Array  # the mean over the letters
    layer: Array  # that of the first letter
    support: Array  # how many layers have the word

    def __getitem__(self, index: Array) -> Groups:
        return Groups(*(column[index] for column in vars(self).values()))

    def __len__(self) -> int:
        return len(self.boxes)


# Columns of the kernels' table of letters.
_LEFT, _TOP, _RIGHT, _BOTTOM, _OCCUPATION, _LEVEL, _PROBABILITY, _LAYER, _CHANNEL = range(9)


@part
def _are_neighbours(a: Array, b: Array, rules: Rules) -> bool:
    """The four criteria, for `b` to the right of `a`."""
    first, second = a[_BOTTOM] - a[_TOP], b[_BOTTOM] - b[_TOP]
    lower, taller = min(first, second), max(first, second)
    top, bottom = a[_TOP] - b[_TOP], a[_BOTTOM] - b[_BOTTOM]
    narrower = min(a[_RIGHT] - a[_LEFT], b[_RIGHT] - b[_LEFT])
    return (
        -0.4 * narrower < b[_LEFT] - a[_RIGHT] < rules.reach * taller
        and abs(a[_LEVEL] - b[_LEVEL]) < rules.t_color
        and taller < rules.t_h * lower
        and max(a[_OCCUPATION], b[_OCCUPATION]) < rules.t_occp * min(a[_OCCUPATION], b[_OCCUPATION])
        and abs(top + bottom) / 2 < rules.t_h1 * lower
        and max(abs(top), abs(bottom)) < rules.t_h2 * lower
    )


@part
def _link(letters: Array, rules: Rules, scope: int, left: Array, right: Array) -> None:
    """Gives letters without a neighbour their nearest one that shares the `scope` column."""
    had_left, had_right = left >= 0, right >= 0
    for i in range(len(letters)):
        a = letters[i]
        furthest = a[_RIGHT] + rules.reach * rules.t_h * (a[_BOTTOM] - a[_TOP])
        for j in range(i + 1, len(letters)):
            b = letters[j]
            if b[_CHANNEL] != a[_CHANNEL] or b[_LEFT] > furthest:
                break
            if a[scope] != b[scope] or (had_right[i] and had_left[j]):
                continue
            if _are_neighbours(a, b, rules):
                if right[i] < 0:
                    right[i] = j
                if not had_left[j] and (left[j] < 0 or a[_RIGHT] > letters[left[j], _RIGHT]):
                    left[j] = i


@part
def _median(values: Array) -> float:
    """The lower median, by counting: lines are short, and numba's sort compiles slowly."""
    for value in values:
        below, equal = 0, 0
        for other in values:
            below += other < value
            equal += other == value
        if below <= (len(values) - 1) // 2 < below + equal:
            return value
    return 0.0


@part
def _break_line(letters: Array, line: Array, words: list) -> None:
    """A gap well above the line's usual one ends a word, so wide spacing stays whole."""
    gaps, heights = np.empty(len(line) - 1), np.empty(len(line))
    for k in range(len(line)):
        heights[k] = letters[line[k], _BOTTOM] - letters[line[k], _TOP]
        if k:
            gaps[k - 1] = max(letters[line[k], _LEFT] - letters[line[k - 1], _RIGHT], 0)
    height = _median(heights)
    usual = _median(gaps) if len(gaps) > 1 else 0.15 * height
    first, top, bottom, total, filled = 0, np.inf, -np.inf, 0.0, 0.0
    for k in range(len(line)):
        a = letters[line[k]]
        top, bottom, total = min(top, a[_TOP]), max(bottom, a[_BOTTOM]), total + a[_PROBABILITY]
        filled += a[_OCCUPATION]
        if k == len(gaps) or gaps[k] > 1.5 * usual + 0.2 * height:
            start, n = letters[line[first]], k + 1.0 - first
            words.append(
                (start[_LEFT], top, a[_RIGHT], bottom, n, total / n, start[_LAYER], filled / n)
            )
            first, top, bottom, total, filled = k + 1, np.inf, -np.inf, 0.0, 0.0


@kernel
def _words(letters: Array, rules: Rules) -> list:
    left, right = np.full(len(letters), -1), np.full(len(letters), -1)
    _link(letters, rules, _LAYER, left, right)
    starts = np.flatnonzero((left < 0) & (right >= 0))
    _link(letters, rules, _CHANNEL, left, right)  # the ends look in the other layers
    words = [(0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0) for _ in range(0)]
    line = np.empty(2 * len(letters), np.int64)
    for start in starts:
        first = last = len(letters)
        line[first] = start
        while left[line[first]] >= 0:
            line[first - 1], first = left[line[first]], first - 1
        while right[line[last]] >= 0:
            line[last + 1], last = right[line[last]], last + 1
        _break_line(letters, line[first : last + 1], words)
    return words


@stage("group")
def group(components: Components, probabilities: Array, rules: Rules) -> Groups:
    boxes = components.boxes
    occupation = components.areas / (boxes[:, 2:] - boxes[:, :2]).prod(axis=1)
    channel = components.layer_channel[components.layer]
    columns = [boxes, occupation, components.levels, probabilities, components.layer, channel]
    letters = np.column_stack(columns)[probabilities >= rules.t]
    letters = letters[np.lexsort((letters[:, _LEFT], letters[:, _CHANNEL]))]
    words = np.array(_words(letters, rules)).reshape(-1, 8)
    counts, means, layer, filled = words[:, 4:].T
    groups = Groups(words[:, :4], counts, means, layer.astype(np.int64), np.ones(len(words)))
    short = counts <= 2
    accepted = (means > rules.t_p) & ~(short & (filled >= rules.solid))
    if rules.neighbour_reach:
        doubtful = short & ~accepted
        accepted[doubtful] = _have_neighbour(
            groups[doubtful], groups[accepted], rules.neighbour_reach
        )
    return groups[accepted]


def _have_neighbour(groups: Groups, words: Groups, widths: float) -> Array:
    """Which groups have one of the words beside them, in their own layer."""
    left, top, right, bottom = groups.boxes.T[..., None]
    gaps = np.maximum(words.boxes[:, 0] - right, left - words.boxes[:, 2])
    level = (words.boxes[:, 1] < (top + bottom) / 2) & ((top + bottom) / 2 < words.boxes[:, 3])
    near = (gaps > 0) & (gaps < widths * (right - left) / groups.letters[:, None])
    return (near & level & (groups.layer[:, None] == words.layer)).sum(axis=1) > 0
