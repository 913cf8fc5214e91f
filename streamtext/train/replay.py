"""Uses each batch more than once, since making one costs more than learning from it."""

import threading
from collections import defaultdict, deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from random import Random

import torch
from torch import Tensor

CPU_BYTES = 200_000_000
GPU_MEMORY_SHARE = 0.3  # so that two models can train side by side
GPU_PIXELS = 4_000_000  # in one step's inputs; fewer would leave it waiting for Python

Batch = Sequence[Tensor]  # the inputs, then their labels, each with a row for every sample
Augment = Callable[[Tensor], Tensor]  # varies inputs in ways that leave their labels true


class ReplayBuffer:
    """The latest batches, up to a number of bytes. One thread may add while another draws."""

    def __init__(self, capacity: float) -> None:
        self._room = capacity
        self._batches: deque[Batch] = deque()
        self._by_shape: dict[torch.Size, deque[Batch]] = defaultdict(deque)
        self._lock = threading.Lock()

    def add(self, batch: Batch) -> None:
        with self._lock:
            while self._room < 0:
                oldest = self._batches.popleft()
                self._by_shape[oldest[0].shape].popleft()
                self._room += sum(part.nbytes for part in oldest)
            self._batches.append(batch)
            self._by_shape[batch[0].shape].append(batch)
            self._room -= sum(part.nbytes for part in batch)

    def draw(self, rng: Random, pixels: int = 0) -> Batch:
        """Random batches of one shape, joined into one of about so many pixels."""
        with self._lock:
            shape = rng.choice(self._batches)[0].shape
            chosen = rng.choices(self._by_shape[shape], k=max(pixels // shape[:3].numel(), 1))
        return [torch.cat(parts) for parts in zip(*chosen, strict=True)]


def echoed(rng: Random, fresh: Iterator[Batch], augment: Augment) -> Generator[Batch]:
    """For a CPU: each fresh batch, and after it an earlier one."""
    buffer = ReplayBuffer(CPU_BYTES)
    for batch in fresh:
        yield batch
        buffer.add(batch)
        inputs, *labels = buffer.draw(rng)
        yield augment(inputs), *labels


def replayed(
    rng: Random, fresh: Iterator[Batch], augment: Augment, capacity: float
) -> Generator[Batch]:
    """For a GPU, which never waits: fresh batches join the buffer as fast as they are made."""
    buffer, stopped = ReplayBuffer(capacity), threading.Event()
    buffer.add(next(fresh))

    def fill() -> None:
        while not stopped.is_set():
            buffer.add(next(fresh))

    with ThreadPoolExecutor(1) as thread:
        filling = thread.submit(fill)
        try:
            while not filling.done():
                inputs, *labels = buffer.draw(rng, GPU_PIXELS)
                yield augment(inputs), *labels
            filling.result()
        finally:
            stopped.set()
