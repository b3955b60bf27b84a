"""The operations that have a PyTorch side: one module each, and one line here."""

from __future__ import annotations

from .attention import Attention
from .base import Operation
from .eigh import Eigh
from .growth import Growth
from .linear import Linear, Matmul
from .mx import Dequantize, Quantize
from .mx_files import Load, Save
from .optimizers import SGD, Adagrad, Adam, AdamW, Muon
from .program import Program
from .rope import Rope
from .tensor_ops import Cumsum, Gather, LayerNorm, Pointwise, Reduce, Softmax

OPERATIONS: dict[str, type[Operation]] = {
    "adagrad": Adagrad,
    "adam": Adam,
    "adamw": AdamW,
    "muon": Muon,
    "sgd": SGD,
    "eigh": Eigh,
    "program": Program,
    "linear": Linear,
    "matmul": Matmul,
    "attention": Attention,
    "rope": Rope,
    "mx_quantize": Quantize,
    "mx_dequantize": Dequantize,
    "mx_save": Save,
    "mx_load": Load,
    "pointwise": Pointwise,
    "reduce": Reduce,
    "cumsum": Cumsum,
    "softmax": Softmax,
    "layer_norm": LayerNorm,
    "gather": Gather,
    "probe_growth": Growth,
}
