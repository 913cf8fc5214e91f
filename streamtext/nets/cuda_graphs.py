"""Replays a network's kernels as one CUDA graph. Launching them one by one holds the GIL."""

import threading
from collections import Counter
from collections.abc import Callable

import torch
from torch import Tensor

EAGER_RUNS = 2  # of a shape before it is recorded: cuDNN plans in the first, and many never recur
MAX_GRAPHS = 64

_recording = threading.Lock()  # torch allows one recording at a time in a process


class Graphed:
    """For one caller at a time, on a stream of its own. The next call overwrites the output."""

    def __init__(self, forward: Callable[[Tensor], Tensor]) -> None:
        self._forward = forward
        self._runs: Counter[torch.Size] = Counter()
        self._graphs: dict[torch.Size, tuple[torch.cuda.CUDAGraph, Tensor, Tensor]] = {}
        self._memory = torch.cuda.graph_pool_handle()
        self._stream = torch.cuda.Stream()  # memory is shared only by graphs of one stream

    def __call__(self, inputs: Tensor) -> Tensor:
        if inputs.shape not in self._graphs:
            self._runs[inputs.shape] += 1
            if self._runs[inputs.shape] <= EAGER_RUNS or len(self._graphs) == MAX_GRAPHS:
                return self._forward(inputs)
            self._record(inputs.clone())
        graph, source, output = self._graphs[inputs.shape]
        source.copy_(inputs)
        graph.replay()
        return output

    def _record(self, source: Tensor) -> None:
        graph = torch.cuda.CUDAGraph()
        torch.cuda.current_stream().synchronize()
        with _recording, torch.cuda.stream(self._stream):
            self._forward(source)  # cuDNN and cuBLAS set themselves up for each thread and stream
            self._stream.synchronize()
            graph.capture_begin(self._memory, capture_error_mode="thread_local")
            try:
                output = self._forward(source)
            finally:
                graph.capture_end()
        self._graphs[source.shape] = graph, source, output
