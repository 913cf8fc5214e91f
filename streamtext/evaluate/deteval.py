"""Wolf and Jolion's DetEval on upright boxes, with the settings of ICDAR 2013."""

from collections.abc import Sequence

import numpy as np

from streamtext import geometry
from streamtext.evaluate.labels import Label
from streamtext.evaluate.metrics import Tally
from streamtext.geometry import Array

MIN_RECALL = 0.8  # of a label's area
MIN_PRECISION = 0.4  # of a report's
SPLIT_CREDIT = 0.8  # for a label that is reported in pieces


def deteval(labels: Sequence[Label], quads: Array) -> Tally:
    outlines = geometry.as_quads([label.outline for label in labels])
    truth, found = (geometry.corners(geometry.bounds(q)) for q in (outlines, quads))
    shared = geometry.intersections(truth, found)
    recall = shared / np.maximum(geometry.areas(truth), 1e-6)[:, None]
    precision = shared / np.maximum(geometry.areas(found), 1e-6)
    scored = np.array([label.scored for label in labels], bool)
    kept = np.ix_(scored, precision[~scored].max(axis=0, initial=0) <= MIN_PRECISION)
    recall, precision = recall[kept], precision[kept]

    # A pair that is matched is set to 0 in its row and column, and so takes no further part.
    def remove(rows: Array | int, columns: Array | int) -> None:
        recall[rows], recall[:, columns], precision[rows], precision[:, columns] = 0, 0, 0, 0

    fits = (recall >= MIN_RECALL) & (precision >= MIN_PRECISION)
    rows, columns = np.nonzero(fits & (fits.sum(axis=0) == 1) & (fits.sum(axis=1)[:, None] == 1))
    # A box that holds a second word whole is a merge, however small that word.
    alone = (recall[:, columns] >= MIN_RECALL).sum(axis=0) == 1
    remove(rows[alone], columns[alone])
    recalled = precise = float(alone.sum())
    for row in range(len(recall)):
        pieces = np.flatnonzero(precision[row] >= MIN_PRECISION)
        if len(pieces) > 1 and recall[row, pieces].sum() >= MIN_RECALL:
            recalled, precise = recalled + SPLIT_CREDIT, precise + SPLIT_CREDIT * len(pieces)
            remove(row, pieces)
    for column in range(recall.shape[1]):
        words = np.flatnonzero(recall[:, column] >= MIN_RECALL)
        if precision[words, column].sum() >= MIN_PRECISION:
            recalled, precise = recalled + len(words), precise + 1
            remove(words, column)
    return Tally(recalled, len(recall), recall.shape[1], precise - recalled)
