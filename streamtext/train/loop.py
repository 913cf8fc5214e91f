"""The training loop that all networks share: time-budgeted, resumable, on CPU or CUDA."""

import time
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass
from pathlib import Path
from random import Random

import cv2
import torch
from torch import Tensor, nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn
from torch.utils.data import DataLoader, IterableDataset, get_worker_info

from streamtext.geometry import Array
from streamtext.train.muon import has_bf16, optimisers_for
from streamtext.train.replay import GPU_MEMORY_SHARE, Augment, Batch, echoed, replayed

LEARNING_RATE = 2e-3
WARM_UP_STEPS = 150
COOL_DOWN = 0.6  # the last share of the budget, over which the rate falls to nothing
SAVE_EVERY = 120.0  # seconds
AVERAGE_EVERY = 8  # steps
STEADY_MOMENTUM = 0.01  # of batch norms, whose running statistics then span all kinds of batch

Batches = Callable[[Random], Iterator[tuple[Array, ...]]]


@dataclass(frozen=True)
class Plan:
    minutes: float  # for the whole run, counting what its checkpoint has already spent
    checkpoint: Path
    seed: int = 0
    device: str = "cpu"
    loaders: int = 0  # processes that make batches; 0 makes them between steps
    rate: float = LEARNING_RATE
    # The last share of the budget, in which batch norms use their running statistics. Where batches
    # differ in kind, a network otherwise comes to rely on each batch's own.
    fixed_norms: float = 0.0


@dataclass
class _Stream(IterableDataset[tuple[Array, ...]]):
    batches: Batches
    seed: str

    def __iter__(self) -> Iterator[tuple[Array, ...]]:
        cv2.setNumThreads(0)
        worker = get_worker_info()
        return self.batches(Random(f"{self.seed} {worker.id if worker else 0}"))


def _loader(batches: Batches, augment: Augment | None, plan: Plan, seed: str) -> Generator[Batch]:
    loader = DataLoader(_Stream(batches, seed), batch_size=None, num_workers=plan.loaders)
    fresh = ([part.to(plan.device) for part in batch] for batch in loader)
    if augment is None:
        return fresh
    if plan.device == "cpu":
        return echoed(Random(seed), fresh, augment)
    memory = torch.cuda.get_device_properties().total_memory
    return replayed(Random(seed), fresh, augment, GPU_MEMORY_SHARE * memory)


def fit(
    network: nn.Module,
    batches: Batches,
    loss: Callable[..., Tensor],
    plan: Plan,
    report: Callable[[str], None],
    augment: Augment | None = None,
) -> tuple[nn.Module, int]:
    """Trains until the budget is spent. Returns a running average of the weights, and the steps.

    A batch's first array is the network's input; the others follow its output into `loss`.
    With `augment`, batches are used more than once.
    """
    network.to(plan.device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    if plan.fixed_norms:
        for module in network.modules():
            if isinstance(module, nn.BatchNorm2d):
                module.momentum = STEADY_MOMENTUM
    average = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(0.97), use_buffers=True)
    optimisers = optimisers_for(network)
    stateful: list[nn.Module | torch.optim.Optimizer] = [network, average, *optimisers]
    steps, spent = 0, 0.0
    if plan.checkpoint.exists():
        steps, spent, states = torch.load(plan.checkpoint, plan.device, weights_only=True)
        for part, state in zip(stateful, states, strict=True):
            part.load_state_dict(state)

    def save() -> None:
        partial = plan.checkpoint.with_suffix(".partial")
        torch.save((steps, spent, [part.state_dict() for part in stateful]), partial)
        partial.replace(plan.checkpoint)

    loader = _loader(batches, augment, plan, f"{plan.seed} {steps}")
    budget, began, saved = plan.minutes * 60, time.monotonic() - spent, spent
    losses = []
    while spent < budget:
        if 1 - spent / budget < plan.fixed_norms:
            network.eval()
        inputs, *labels = next(loader)
        with torch.autocast(plan.device, torch.bfloat16, enabled=has_bf16(plan.device)):
            output = network(inputs)
        error = loss(output.float(), *labels)
        network.zero_grad()
        error.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 5.0)
        steps += 1
        share = min(steps / WARM_UP_STEPS, (1 - spent / budget) / COOL_DOWN, 1)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = plan.rate * share
            optimiser.step()
        if steps % AVERAGE_EVERY == 1:
            average.update_parameters(network)
        losses.append(error.detach())
        spent = time.monotonic() - began
        if spent - saved > SAVE_EVERY or spent >= budget:
            save()
            mean = torch.stack(losses).mean()
            report(f"{spent / 60:.0f} of {plan.minutes:g} min, step {steps}, loss {mean:.4f}")
            saved, losses = spent, []
    loader.close()
    return average.module.cpu().eval(), steps
