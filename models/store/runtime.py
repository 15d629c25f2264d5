"""A stored network as a function: through onnxruntime on the CPU, or through torch on a GPU."""

import functools
import os
from collections.abc import Callable
from typing import Literal

import numpy as np

from keelwatch.models.arrays import Singles
from keelwatch.models.errors import InputError, needing_extra
from keelwatch.models.store.folder import SHIPPED, Stored, read_model

Device = Literal["cpu", "cuda"]
Function = Callable[[Singles], Singles]  # [batch, feature] to [batch, step, output]


def load_network(model: Stored, device: Device) -> Function:
    """Return a stored network as a function from features [batch, feature] to answers [batch, step, output]."""
    if device == "cuda":
        with needing_extra("train", "device: cuda"):
            from keelwatch.models.training.export import torch_function
        return torch_function(model, device)
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # or its Linux wheel reports to its maker
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1  # a second one only spins
    options.enable_cpu_mem_arena = False
    if model.card.job != "forecast":  # these run seldom and no slower for it, and the optimiser's code takes 1 MB
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    try:
        session = onnxruntime.InferenceSession(model.graph, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # its errors share no base class
        raise InputError(f"onnxruntime cannot load the {model.card.kind} model: {error}") from None
    return lambda features: np.asarray(session.run(None, {"features": features})[0])


@functools.cache
def spectrum_network(device: Device) -> Function:
    """Return the shipped network that corrects estimated spectra. It is loaded once for each device."""
    return load_network(read_model(SHIPPED / "spectrum", "spectrum"), device)
