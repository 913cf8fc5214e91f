import pytest

from streamtext.evaluate.deteval import deteval
from streamtext.evaluate.labels import Label
from streamtext.geometry import as_quads, box


@pytest.mark.parametrize(
    ("truth", "found", "recall", "precision"),
    [
        ([(0, 100)], [(0, 85)], 1, 1),
        ([(0, 100)], [(0, 75)], 0, 0),
        ([(0, 100)], [(0, 240)], 1, 1),
        ([(0, 100)], [(0, 260)], 0, 0),
        ([(0, 100)], [(0, 45), (50, 100)], 0.8, 0.8),
        ([(0, 100), (110, 140)], [(0, 140)], 1, 1),
        ([(0, 100), (200, 300)], [(0, 100), (400, 500), (600, 700)], 1 / 2, 1 / 3),
        ([(0, 100)], [], 0, 0),
        ([], [(0, 100)], 0, 0),
    ],
)
def test_matches_splits_and_merges(truth, found, recall, precision):
    labels = [Label(box(left, 0, right, 20), "word") for left, right in truth]
    tally = deteval(labels, as_quads([box(left, 0, right, 20) for left, right in found]))
    assert (tally.recall, tally.precision) == pytest.approx((recall, precision))


def test_a_report_in_an_unscored_region_does_not_count():
    tally = deteval([Label(box(0, 0, 100, 20), "###")], as_quads([box(50, 0, 150, 20)]))
    assert (tally.labelled, tally.reported) == (0, 0)
