"""pointwise, reduce, cumsum, softmax, layer_norm and gather."""

from __future__ import annotations

import math
import re
from typing import Any, Callable, Sequence

import torch
import torch.nn.functional as F

from ..arena import Slot
from ..protocol import Message, Skipped
from .base import Operation, require, serves
from .expression import translate


class Plain(Operation):
    """An operation whose call gives its outputs as they are."""

    def __init__(self, attrs: Message, reads: Sequence[Slot], writes: Sequence[Slot]) -> None:
        super().__init__(attrs, reads, writes)
        name, self.call = self.choose(attrs)
        self.kernel = f"torch.{name}"

    def choose(self, attrs: Message) -> tuple[str, Callable[..., Any]]:
        raise NotImplementedError

    def outputs(self, result: Any) -> Sequence[torch.Tensor]:
        return result if isinstance(result, tuple) else [result]


@serves("pointwise")
class Pointwise(Plain):
    def choose(self, attrs: Message) -> tuple[str, Callable[..., Any]]:
        return "pointwise", translate(attrs["expr"], self.reads, self.writes, self.device)


@serves("reduce")
class Reduce(Plain):
    def choose(self, attrs: Message) -> tuple[str, Callable[..., Any]]:
        shape, keep, wanted = self.reads[0].shape, attrs["keepdim"], self.writes[0].shape
        listed = {int(each) % max(len(shape), 1) for each in re.findall(r"-?\d+", attrs["dims"])}
        dims = sorted(listed) if listed and shape else list(range(len(shape)))
        name = {"max": "amax", "min": "amin"}.get(attrs["op"], str(attrs["op"]))
        function = getattr(torch, name)
        options = {"correction": attrs["correction"]} if name in ("var", "std") else {}
        if name in ("any", "all") and self.reads[0].dtype == torch.uint8:
            return name, lambda x: function(x.bool(), dims, keepdim=keep)
        if len(dims) == len(shape) and not wanted:
            return name, (lambda x: function(x, **options)) if options else function
        if len(dims) == 1 or name not in ("prod", "argmax", "argmin"):
            dim = dims[0] if len(dims) == 1 else dims
            return name, lambda x: function(x, dim, keepdim=keep, **options)
        # These take only one dimension.
        order = [dim for dim in range(len(shape)) if dim not in dims] + dims
        return name, lambda x: function(x.permute(order).flatten(-len(dims)), -1).view(wanted)


@serves("cumsum")
class Cumsum(Plain):
    def choose(self, attrs: Message) -> tuple[str, Callable[..., Any]]:
        dim = attrs["dim"]
        return "cumsum", lambda x: torch.cumsum(x, dim)


@serves("softmax")
class Softmax(Plain):
    def choose(self, attrs: Message) -> tuple[str, Callable[..., Any]]:
        name, dim = "log_softmax" if attrs["log"] else "softmax", attrs["dim"]
        function, fill = getattr(torch, name), -math.inf if attrs["log"] else 0
        if not attrs["safe"]:
            return name, lambda x: function(x, dim)
        return name, lambda x: function(x, dim).masked_fill_(x.amax(dim, True) == -math.inf, fill)


@serves("layer_norm")
class LayerNorm(Plain):
    def choose(self, attrs: Message) -> tuple[str, Callable[..., Any]]:
        row, eps = self.reads[0].shape[-attrs["dims"] :], attrs["eps"]
        if attrs["stats"] and (attrs["rms"] or self.writes[0].dtype != self.writes[1].dtype):
            raise Skipped("PyTorch gives mean and rstd only for layer_norm in f32 or f64")
        if attrs["stats"]:
            native = torch.native_layer_norm
            return "native_layer_norm", lambda x, w=None, b=None: native(x, row, w, b, eps)
        if not attrs["rms"]:
            return "layer_norm", lambda x, w=None, b=None: F.layer_norm(x, row, w, b, eps)
        rms_norm = require("nn.functional.rms_norm", since="2.4")
        if len(self.reads) == 3:
            return "rms_norm", lambda x, w, b: rms_norm(x, row, w, eps) + b
        return "rms_norm", lambda x, w=None: rms_norm(x, row, w, eps)


@serves("gather")
class Gather(Plain):
    """PyTorch has no `info`: an index out of range raises, which fails the case."""

    def choose(self, attrs: Message) -> tuple[str, Callable[..., Any]]:
        source, index, *more = self.reads
        dim, wanted = attrs["dim"] % len(source.shape), self.writes[0].shape
        if any(each.dtype not in (torch.int32, torch.int64) for each in (index, *more)):
            raise Skipped("PyTorch takes only i32 and i64 as indices")
        size, before = source.shape[dim], (slice(None),) * dim
        if attrs["along"] and attrs["negative"]:
            return "gather", lambda x, i: torch.gather(x, dim, torch.where(i < 0, i + size, i))
        if attrs["along"]:
            return "gather", lambda x, i: torch.gather(x, dim, i)
        if attrs["negative"]:
            return "index", lambda x, *indices: x[before + indices]
        if more:
            raise Skipped("with several indices, PyTorch always allows negative ones")
        return "index_select", lambda x, i: torch.index_select(x, dim, i.reshape(-1)).view(wanted)

    def outputs(self, result: Any) -> Sequence[torch.Tensor]:
        return [result, result.new_zeros((), dtype=torch.int32)]
