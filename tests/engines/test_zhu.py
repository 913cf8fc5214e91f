import numpy as np
import pytest
import torch

import streamtext
from streamtext.engines.zhu import merge
from streamtext.engines.zhu.classify import rescaled
from streamtext.engines.zhu.components import Partitioning, find_components
from streamtext.engines.zhu.detector import PUBLISHED, method_of
from streamtext.engines.zhu.group import Rules, group
from streamtext.engines.zhu.partition import HIGH, LOW, SMALL, partition, point_maps
from streamtext.nets.networks import ZhuCnn
from streamtext.nets.store import ModelStore
from streamtext.nets.torch_runtime import load_network
from tests.support import bars, picture, texts


def test_a_representative_point_has_a_twin_in_its_row():
    _, points = point_maps(bars(20, 40, 60, levels=[30, 120, 32])[..., 0].copy())
    assert points[30, [30, 32]] == pytest.approx([24, 64], abs=1)
    assert not points[30, 120]


def test_published_layers_are_closed_ranges_and_nested_ones_reach_an_end():
    ramp = np.tile(np.arange(256, dtype=np.uint8), (40, 1))
    closed, nested = partition(ramp, 15, nested=False), partition(ramp, 15, nested=True)
    assert len(closed) == 5 and not closed[:, SMALL].any()
    assert [*closed[:, LOW], 256] == [0, *closed[:, HIGH] + 1]
    assert len(nested) == 8 and ((nested[:, LOW] == 0) != (nested[:, HIGH] == 255)).all()


def test_k_is_three_once_clusters_cover_half_the_rows():
    layers = partition(bars(20, 40, 60, 80)[14:46, :, 0].copy(), 15, nested=False)
    assert (layers[:, SMALL] == 0).sum() == 3


def test_the_cnn_is_table_1_with_a_frozen_first_layer():
    shapes = [tuple(p.shape) for p in ZhuCnn().parameters() if p.ndim == 4]
    assert shapes == [(64, 48, 2, 2), (128, 64, 2, 2), (118, 128, 1, 1), (2, 118, 1, 1)]
    filters = load_network(ModelStore(), "zhu").filters
    assert filters.shape == (48, 1, 8, 8) and filters.abs().amax((1, 2, 3)).min() > 0
    assert torch.allclose(filters.sum((1, 2, 3)), torch.tensor(0.0), atol=0.02)


def test_equation_2_spreads_the_candidates_and_leaves_the_rest_below_zero():
    assert rescaled(np.array([-3, 1, 2, 5.0]), t=0).tolist() == [-1, 0, 0.25, 1]
    assert (rescaled(np.array([-3, -1.0]), t=0) < 0).all()


def test_two_solid_components_are_a_word_only_beside_another():
    def lefts(image):
        components = find_components(image, Partitioning())
        return set(group(components, np.ones(len(components.boxes)), Rules()).boxes[:, 0])

    assert lefts(bars(20, 32)) == set()
    assert lefts(bars(20, 32, 56, 68, 80)) == {20, 56}


@pytest.mark.parametrize(
    ("spans", "small", "merged"),
    [
        ([(0, 100), (4, 104)], [1, 1], [(2, 102)]),
        ([(0, 100), (70, 120)], [1, 1], [(0, 100)]),
        ([(0, 100), (90, 190)], [1, 1], [(0, 100), (90, 190)]),
        ([(0, 100), (70, 170)], [0, 0], [(70, 170)]),
        ([(0, 100), (30, 130)], [0, 0], [(0, 130)]),
        ([(20, 100), (0, 130)], [1, 0], [(0, 130)]),
    ],
)
def test_the_merging_rules(spans, small, merged):
    boxes = np.array([(left, 0, right, 20) for left, right in spans], float)
    result = merge.merged(boxes, np.array(small, bool), scores=np.array([0.0, 1.0]))
    assert list(map(tuple, result[:, [0, 2]].tolist())) == merged


def test_channels_are_selectable():
    assert method_of(["published"]) == PUBLISHED
    same_luma = picture("COLOUR", paper=(128, 128, 128), ink=(60, 96, 216))
    assert texts(streamtext.spot(same_luma, detector="clustering:Cr")) == ["COLOUR"]
    assert streamtext.spot(same_luma, detector="clustering:Y") == []
    with pytest.raises(streamtext.SettingsError, match="knows no 'R'"):
        streamtext.spot(same_luma, detector="clustering:Y,R")
