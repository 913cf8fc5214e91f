import importlib.util
from types import SimpleNamespace

import pytest

import streamtext
from streamtext.nets import runtime


def no_kernel(*_, **__):
    raise RuntimeError("CUDA error: no kernel image is available\nCUDA kernel errors might be ...")


@pytest.mark.parametrize(("cuda", "cause"), [("13.2", "no kernel image"), (None, "has no CUDA")])
def test_a_gpu_that_torch_cannot_run_on_is_passed_over(monkeypatch, caplog, cuda, cause):
    torch = SimpleNamespace(
        version=SimpleNamespace(cuda=cuda),
        cuda=SimpleNamespace(is_available=lambda: bool(cuda)),
        ones=no_kernel,
    )
    monkeypatch.setitem(vars(runtime), "torch", torch)
    monkeypatch.setattr(importlib.util, "find_spec", lambda _: torch)
    monkeypatch.setattr(runtime, "driver_has_gpu", lambda: True)
    resolve = runtime.resolve_device.__wrapped__
    assert resolve("auto") == "cpu"
    assert "using the CPU" in caplog.text and cause in caplog.text
    with pytest.raises(streamtext.ModelError, match=cause):
        resolve("cuda")
