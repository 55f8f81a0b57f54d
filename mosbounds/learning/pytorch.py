"""The one import of torch, and the pieces that both networks are made of."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeAlias

import numpy as np

from mosbounds.base import Floats, InputError, track

try:
    import torch
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        "UCDA and DeepVQA need PyTorch, which is in the learn extra. In your clone of mosbounds, "
        'run: python -m pip install ".[learn]"',
        name="torch",
    ) from error

functional = torch.nn.functional
Tensor: TypeAlias = Any
Layers: TypeAlias = dict[str, Tensor]
Shapes: TypeAlias = Mapping[str, tuple[int, ...]]


def tensor(values: Any) -> Tensor:
    return torch.from_numpy(np.array(values, dtype=np.float32))


def with_biases(shapes: Shapes) -> dict[str, tuple[int, ...]]:
    return {**shapes, **{f"{name}_bias": shape[:1] for name, shape in shapes.items()}}


def new_layers(shapes: Shapes, rng: np.random.Generator) -> Layers:
    """Draw the first weights by NumPy, so that torch's global generator is neither read
    nor moved.
    """
    drawn = {
        name: rng.normal(size=shape) / np.sqrt(np.prod(shape[1:])) * (len(shape) > 1)
        for name, shape in shapes.items()
    }
    return {name: tensor(values).requires_grad_() for name, values in drawn.items()}


def dense(layers: Layers, name: str, x: Tensor) -> Tensor:
    return functional.linear(x, layers[name], layers[f"{name}_bias"])


def steps(optimiser: Any, rate: float, n_steps: int, description: str) -> Iterator[float]:
    """Yield the share that is done, before each step. The rate falls to 0 over the second half."""
    for step in track(range(n_steps), description):
        optimiser.zero_grad()
        yield step / n_steps
        optimiser.param_groups[0]["lr"] = rate * min(1, 2 - 2 * step / n_steps)
        optimiser.step()


@contextmanager
def threads(n_threads: int) -> Iterator[None]:
    """Hold torch to so many threads.

    Sums depend on how many threads share them, and several can hang a forked worker.
    """
    before = torch.get_num_threads()
    torch.set_num_threads(n_threads)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def as_layers(weights: Mapping[str, Floats]) -> Layers:
    return {name: tensor(values) for name, values in weights.items()}


def as_weights(layers: Layers) -> dict[str, Floats]:
    weights = {name: x.detach().numpy().astype(float) for name, x in layers.items()}
    if not all(np.isfinite(x).all() for x in weights.values()):
        raise InputError("The training diverged. Lower `learning_rate=`.")
    return weights
