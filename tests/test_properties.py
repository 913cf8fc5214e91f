"""What must hold for any input, on seeded random ones."""

from itertools import combinations

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamtext import geometry
from streamtext.engines.grouping import whole_lines
from streamtext.errors import DataError
from streamtext.evaluate import labels
from streamtext.protocols import WordView
from streamtext.sources.pictures import picture_frame
from streamtext.text.word_graph import WordGraph, best_paths
from streamtext.track.ledger import Ledger
from streamtext.track.tracker import Tracker
from tests.support import picture, reading

seeded = pytest.mark.parametrize("seed", range(12))


def random_quads(rng, count):
    rectangles = [
        (rng.uniform(30, 90, 2), rng.uniform(8, 50, 2), rng.uniform(-180, 180))
        for _ in range(count)
    ]
    return geometry.as_quads([cv2.boxPoints((tuple(c), tuple(s), a)) for c, s, a in rectangles])


@seeded
def test_overlaps_are_those_of_the_pixels(seed):
    quads = random_quads(np.random.default_rng(seed), 6)
    masks = [
        cv2.fillConvexPoly(np.zeros((1300, 1300), np.uint8), (q * 10).astype(np.int32), 1)
        for q in quads
    ]
    pixels = [[np.count_nonzero(a & b) / 100 for b in masks] for a in masks]
    assert geometry.intersections(quads, quads) == pytest.approx(np.array(pixels), abs=12)
    assert geometry.ious(quads, quads).diagonal() == pytest.approx(1, abs=3e-3)


@seeded
def test_lines_hold_each_word_once_and_suppression_leaves_no_conflict(seed):
    rng = np.random.default_rng(seed)
    quads, ranks = random_quads(rng, 40), rng.random(40)
    assert sorted(i for line in geometry.text_lines(quads, 2) for i in line) == list(range(40))
    conflicts = geometry.ious(quads, quads) > 0.2
    kept = geometry.suppress(conflicts, ranks)
    assert conflicts[np.ix_(kept, kept)].sum() == len(kept)
    assert all((conflicts[kept, i] & (ranks[kept] >= ranks[i])).any() for i in range(40))


@seeded
def test_the_word_graph_s_best_path_is_the_cheapest_of_all(seed):
    rng = np.random.default_rng(seed)
    starts = np.sort(rng.integers(0, 9, 8))
    edges = np.column_stack([starts, starts + rng.integers(1, 4, 8), np.arange(1, 9)])
    graph, pairs = WordGraph(edges, rng.normal(-1, 2, 8), rng.random(12)), rng.random((9, 9))

    def cost(path):
        taken = [step for i in path for step in range(*edges[i, :2])]
        if len(taken) > len(set(taken)):
            return np.inf
        codes = [i + 1 for i in path]
        gaps = np.delete(graph.gap_costs, taken).sum()
        return graph.edge_costs[list(path)].sum() + gaps + pairs[[0, *codes], [*codes, 0]].sum()

    cheapest = min(cost(path) for size in range(9) for path in combinations(range(8), size))
    assert best_paths(graph, pairs, 256)[0][1] == pytest.approx(cheapest)


@seeded
def test_tracks_are_consistent_whatever_is_detected(seed):
    """Words come, go and change, while the detector misses, misreads and invents."""
    rng = np.random.default_rng(seed)

    def read(_, lines):
        return [
            [WordView(line.quad, reading(said[line.quad[0, 1] // 55 % 3]), rng.random())]
            for line in lines
        ]

    tracker, ledger, keep, said = Tracker(read, 0.4), Ledger(), rng.choice([0, 12]), {}
    shown, given_out, shot = ["EXIT", "", "Gate"], [], 0
    for index in range(70):
        if rng.random() < 0.12:
            shown[rng.integers(3)] = rng.choice(["", "EXIT", "Gate", "Bay"])
        shot += rng.random() < 0.03
        places = [(text, 60 + 2 * index, 40 + 55 * row) for row, text in enumerate(shown)]
        tracker.advance(picture_frame(picture(*places), index, 0.04), shot)
        said |= {row: t if t and rng.random() < 0.8 else "Fake" for row, t in enumerate(shown)}
        boxes = [
            geometry.box(x - 36, y - 14, x + 36, y + 14) for _, x, y in places if rng.random() < 0.8
        ]
        found = whole_lines(geometry.as_quads(boxes), np.ones(len(boxes)))
        tracker.observe(*(found, geometry.EVERYWHERE) if rng.random() < 0.3 else ())
        given_out += tracker.release(keep)
    given_out += tracker.release(0)

    assert [tracked.frame.index for tracked in given_out] == list(range(70))
    seen, ended = {}, []
    for tracked in given_out:
        words = [word for line in tracked.lines for word in line.words]
        ids = [word.track for word in words]
        assert len(ids) == len(set(ids)) and not set(ids) & {track.id for track in ended}
        assert all(0.4 <= w.confidence <= 1 and np.isfinite(w.quad).all() for w in words)
        for id_ in ids:
            seen.setdefault(id_, []).append(tracked.frame.index)
        ended += ledger.enter(tracked, tracked.lines).ended
    ended += ledger.close().ended
    assert sorted(track.id for track in ended) == list(range(1, len(seen) + 1))
    for track in ended:
        assert (track.first_frame, track.last_frame) == (seen[track.id][0], seen[track.id][-1])
        assert track.start < track.end


FRAGMENTS = [
    *(
        b"1,2,3,2,3,4,1,4,",
        b"a.png",
        b",",
        b'"',
        b"\n",
        b"\r",
        b"nan",
        b"1e99",
        b"\xff",
        b"\0",
        b"-",
    ),
    *(
        b"<Frames>",
        b"</Frames>",
        b'<frame ID="1">',
        b"</frame>",
        b'<Point x="1" y="2"/>',
        b"</object>",
    ),
    *(b'<object ID="1" Transcription="a">', b'<?xml version="1.0" encoding="x"?>', b"\xef\xbb\xbf"),
]


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(FRAGMENTS) | st.binary(max_size=3), max_size=16).map(b"".join))
def test_any_bytes_are_labels_or_an_error_that_names_the_file(tmp_path_factory, content):
    path = tmp_path_factory.getbasetemp() / "labels"
    path.write_bytes(content)
    for parse in (labels.photo_labels, labels.crop_labels, labels.video_labels):
        try:
            assert isinstance(parse(path), list | dict)
        except DataError as error:
            assert str(path) in str(error)
