"""Three steps of torch.optim's plain optimizers in f64, written as .npz files into a folder."""

import json
import sys
from pathlib import Path

import numpy as np
import torch

CLASSES = {"adam": "Adam", "adamw": "AdamW", "sgd": "SGD", "adagrad": "Adagrad", "muon": "Muon"}
SHAPES = {"layer.0.weight": (5, 13), "tall": (21, 4)}

folder = Path(sys.argv[1])
torch.manual_seed(0)
for number, (name, options) in enumerate(json.loads(sys.argv[2])):
    params = {label: torch.randn(shape, dtype=torch.float64) for label, shape in SHAPES.items()}
    plain = {} if name == "muon" else {"foreach": False}
    optimizer = getattr(torch.optim, CLASSES[name])(params.values(), **options, **plain)
    np.savez(folder / f"{number}-0.npz", **{f"param.{k}": p.numpy() for k, p in params.items()})
    for step in (1, 2, 3):
        for param in params.values():
            param.grad = torch.randn_like(param) * (1 if step < 3 else 0.01)
        grads = {f"grad.{label}": param.grad.numpy().copy() for label, param in params.items()}
        np.savez(folder / f"{number}-{step}-grads.npz", **grads)
        optimizer.step()
        after = {
            f"{role}.{label}": value.numpy()
            for label, param in params.items()
            for role, value in {"param": param, **optimizer.state[param]}.items()
        }
        np.savez(folder / f"{number}-{step}.npz", **after)
