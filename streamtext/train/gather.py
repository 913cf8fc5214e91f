"""Collects examples for the small models that are fitted in one go: time-budgeted, resumable."""

import time
from collections.abc import Callable
from random import Random

import numpy as np

from streamtext.geometry import Array
from streamtext.train.loop import SAVE_EVERY, Batches, Plan

MIN_EXAMPLES = 100  # however short the budget


def gather(examples: Batches, plan: Plan, report: Callable[[str], None]) -> tuple[Array, Array]:
    """Features and their answers, from a stream of both."""
    parts: list[tuple[Array, ...]] = []
    spent = 0.0
    if plan.checkpoint.exists():
        with np.load(plan.checkpoint) as saved:
            parts, spent = [(saved["features"], saved["answers"])], float(saved["spent"])
    stream = examples(Random(f"{plan.seed} {spent}"))
    budget, began = plan.minutes * 60, time.monotonic() - spent

    def too_few() -> bool:
        return sum(len(answers) for _, answers in parts) < MIN_EXAMPLES

    while spent < budget or too_few():
        until = min(spent + SAVE_EVERY, budget)
        while spent < until or too_few():
            parts.append(next(stream))
            spent = time.monotonic() - began
        features, answers = map(np.concatenate, zip(*parts, strict=True))
        parts = [(features, answers)]
        partial = plan.checkpoint.with_suffix(".partial.npz")
        np.savez(partial, features=features, answers=answers, spent=spent)
        partial.replace(plan.checkpoint)
        report(f"{spent / 60:.1f} of {plan.minutes:g} min, {len(answers)} examples")
    return parts[0][0], parts[0][1]
