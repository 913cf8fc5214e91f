"""Reads a live input in a thread of its own, so that a stall is noticed on time.

PyAV's timeouts cannot do it: they do not apply to devices, and a stream waits them out twice.
"""

import errno
import queue
import threading
import time
from collections.abc import Iterator
from contextlib import suppress

import av
from av.container import InputContainer

POLL = 0.05  # seconds between checks of whether to stop
DEVICE_POLL = 0.003  # seconds between reads of a device that has no frame ready
JOIN_TIMEOUT = 0.5  # seconds


def _copied(packet: av.Packet) -> av.Packet:
    """A device's packets, and raw frames made of them, point into memory that closing unmaps."""
    copy = av.Packet(bytes(packet))
    copy.stream, copy.time_base = packet.stream, packet.time_base
    copy.pts, copy.dts, copy.duration = packet.pts, packet.dts, packet.duration
    copy.is_keyframe, copy.is_corrupt = packet.is_keyframe, packet.is_corrupt
    return copy


class Watchdog:
    """It takes the input over: only the reading thread can close it safely."""

    def __init__(self, source: InputContainer, is_device: bool) -> None:
        self._input, self._is_device = source, is_device
        self._queue: queue.Queue[av.Packet | Exception] = queue.Queue(1)
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._run, name="streamtext-demux", daemon=True)
        self._thread.start()

    def _run(self) -> None:
        with suppress(queue.ShutDown):
            try:
                self._demux()
                self._queue.put(EOFError())
            except queue.ShutDown:
                raise
            except Exception as error:
                self._queue.put(error)
        self._closed.wait()  # the streams are in use until the last packet is decoded
        self._input.close()

    def _demux(self) -> None:
        while True:
            try:
                for packet in self._input.demux():
                    self._queue.put(_copied(packet) if self._is_device and packet.size else packet)
                return
            except BlockingIOError:
                if self._closed.wait(DEVICE_POLL):
                    return

    def packets(self, timeout: float, stop: threading.Event) -> Iterator[av.Packet]:
        """Raises `av.TimeoutError` when none has come for `timeout` seconds."""
        deadline = time.monotonic() + timeout
        while not stop.is_set():
            try:
                item = self._queue.get(timeout=POLL)
            except queue.Empty:
                if time.monotonic() > deadline:
                    raise av.TimeoutError(errno.ETIMEDOUT, "stalled") from None
                continue
            if isinstance(item, EOFError):
                return
            if isinstance(item, Exception):
                raise item
            yield item
            deadline = time.monotonic() + timeout

    def close(self) -> None:
        """If the thread is stuck in a read, it closes the input when that returns."""
        self._closed.set()
        self._queue.shutdown(immediate=True)
        self._thread.join(JOIN_TIMEOUT)
