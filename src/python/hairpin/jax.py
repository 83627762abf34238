"""Steps of a `Race` inside `jax.jit` and `lax.scan`."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

import jax
import numpy as np
from jax.experimental.buffer_callback import buffer_callback

from ._race import Race
from ._streams import stream

__all__ = ["step_function"]

_CUDA = 2
"""As DLPack numbers its devices."""


def step_function(race: Race) -> Callable[[Any], dict[str, jax.Array]]:
    """`race.step` as a function that JAX can trace: from actions to a dict of its answers.

    The race's state is not JAX's, so each call moves it on, and `vmap` and `grad` do not apply. JAX
    orders calls by their data, and by the turns of a loop. On CUDA they run on JAX's stream.
    """
    shapes = {
        name: jax.ShapeDtypeStruct(array.shape, array.dtype)  # type: ignore[no-untyped-call]
        for name, array in dict(race.answers).items()
    }

    def step(context: Any, outputs: dict[str, Any], actions: Any) -> None:
        is_on_cuda = actions.__dlpack_device__()[0] == _CUDA
        with stream(context.stream) if is_on_cuda else nullcontext():
            answers = race.step(actions)
            for name, out in outputs.items():
                answers[name]._native.copy_into(out.__dlpack__())

    call = buffer_callback(step, shapes, has_side_effect=True)
    return lambda actions: call(jax.numpy.asarray(actions, np.float32))
