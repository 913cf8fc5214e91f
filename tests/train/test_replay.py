from itertools import count, islice
from random import Random

import pytest
import torch

import streamtext
from streamtext.train import reader, replay
from tests.support import picture


def numbered(number, width=8):
    """A batch of two, whose pixels and labels are its number."""
    return torch.full((2, 4, width, 3), number), torch.full((2,), number)


def test_the_buffer_forgets_its_oldest_batches():
    buffer, rng = replay.ReplayBuffer(3 * sum(part.nbytes for part in numbered(0))), Random(0)
    for number in range(10):
        buffer.add(numbered(number))
    assert {int(buffer.draw(rng)[1][0]) for _ in range(100)} == {6, 7, 8, 9}


def test_joined_batches_have_one_shape_and_keep_their_labels():
    buffer, rng = replay.ReplayBuffer(1e6), Random(0)
    for number in range(10):
        buffer.add(numbered(number, width=8 << number % 2))
    for inputs, labels in (buffer.draw(rng, pixels=512) for _ in range(10)):
        assert inputs.shape[:3].numel() == 512
        assert torch.equal(inputs[:, 0, 0, 0], labels)


def test_a_cpu_gets_each_fresh_batch_and_then_a_varied_earlier_one():
    batches = list(islice(replay.echoed(Random(0), map(numbered, count(1)), torch.neg), 10))
    assert [int(labels[0]) for _, labels in batches[::2]] == [1, 2, 3, 4, 5]
    assert all(torch.equal(-inputs[:, 0, 0, 0], labels) for inputs, labels in batches[1::2])


def test_a_loader_s_error_reaches_the_training_loop(monkeypatch):
    def failing():
        yield numbered(1)
        raise OSError("unreadable")

    monkeypatch.setattr(replay, "GPU_PIXELS", 64)
    with pytest.raises(OSError, match="unreadable"):
        list(replay.replayed(Random(0), failing(), torch.neg, 1e6))


def test_varied_crops_still_say_the_same():
    torch.manual_seed(0)
    crop = picture("Harbour", size=(128, 32), height=28)
    varied = reader.augment(torch.from_numpy(crop).expand(12, -1, -1, -1)).numpy()
    assert len({variant.tobytes() for variant in varied}) > 6
    assert {streamtext.read_crop(variant).text for variant in varied} == {"Harbour"}
