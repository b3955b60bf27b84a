"""attention: scaled_dot_product_attention, or FlexAttention under torch.compile.

Masks are made once and untimed, as a model makes one for all its layers.
"""

from __future__ import annotations

import importlib
import math
import re
import warnings
from typing import Any, Callable, Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from ..arena import Slot
from ..protocol import Message, Skipped
from .base import Operation, serves
from .expression import translate_scalars

Tensors = dict[str, Tensor]
INDICES = ("b", "h", "q_idx", "kv_idx")
CAPTURES = ("attn_mask", "x", "y", "z")


@serves("attention")
class Attention(Operation):
    """PyTorch has no `info`: a page out of range raises, which fails the case."""

    def __init__(self, attrs: Message, reads: Sequence[Slot], writes: Sequence[Slot]) -> None:
        super().__init__(attrs, reads, writes)
        self.names = ["q", "k", "v", *re.findall(r"\w+", attrs["extras"].lower())]
        slots = dict(zip(self.names, reads))
        batch, heads, queries, dim = reads[0].shape
        keys = reads[1].shape[2] * (slots["pages"].shape[1] if "pages" in slots else 1)
        self.shape = (batch, heads, queries, keys)
        self.scale = (
            max(dim, 1) ** -0.5 if attrs["scale"].lower() == "auto" else float(attrs["scale"])
        )
        self.options = {
            "scale": self.scale,
            **({"enable_gqa": True} if heads != reads[1].shape[1] else {}),
        }
        self.shift = keys - queries if attrs["align"] == "end" else 0
        self.is_causal = attrs["mask"] == "causal" or attrs["is_causal"] or attrs["window"] > 0
        self.keeps = "attn_mask" in slots and slots["attn_mask"].dtype == torch.bool
        self.adds = "attn_mask" in slots and not self.keeps
        self.captures = [name for name in CAPTURES if name in slots]
        variables = {
            **dict.fromkeys(INDICES, torch.int64),
            **{name: slots[name].dtype for name in self.captures},
        }
        self.own_mask = self.own_score = None
        if attrs["mask_mod"]:
            self.own_mask = translate_scalars(attrs["mask_mod"], variables, torch.bool, self.device)
        if attrs["score_mod"]:
            variables = {"score": torch.float32, **variables}
            self.own_score = translate_scalars(
                attrs["score_mod"], variables, torch.float32, self.device
            )
        self.has_mask = bool(
            attrs["window"]
            or self.own_mask
            or self.keeps
            or slots.keys() & {"documents", "lengths"}
        )
        self.mask: Any = None
        self.is_started = False  # It stays so if another step makes an input.
        self.kernel, self.attend, self.make_mask = self.choose()
        self.call = self.run

    def choose(self) -> tuple[str, Callable[..., Tensor], Callable[[Tensors], Any]]:
        if self.compiled:
            try:
                self.flex = importlib.import_module("torch.nn.attention.flex_attention")
            except ImportError as error:
                raise Skipped("FlexAttention came with PyTorch 2.5") from error
            # The worker makes one eager call, to compare its result with the compiled one.
            warnings.filterwarnings("ignore", "flex_attention called without torch.compile")
            if 0 in self.shape:
                raise Skipped("FlexAttention takes no empty tensors")
            return "flex_attention", self.by_flex, self.block_mask
        if self.attrs["softcap"] or self.own_score:
            return "torch.matmul+softmax", self.by_products, self.dense_mask
        name = "torch.nn.functional.scaled_dot_product_attention"
        sees_all = not self.is_causal or self.shift >= self.shape[3] - 1
        if self.has_mask or self.adds or self.attrs["alibi"] or (self.shift and not sees_all):
            return f"{name}(attn_mask)", self.by_sdpa, self.dense_bias
        self.options["is_causal"] = not sees_all
        return name, self.by_sdpa, lambda _: None

    def position(self, t: Tensors, b: Tensor, query: Tensor) -> Tensor:
        if "lengths" in t and self.attrs["align"] == "end":
            return query + t["lengths"][b] - self.shape[2]
        return query + self.shift if self.shift else query

    def captured(self, t: Tensors, *place: Tensor) -> list[Tensor]:
        return [t[name].expand(self.shape)[place] for name in self.captures]

    def mask_mod(self, t: Tensors) -> Callable[..., Tensor]:
        window = self.attrs["window"]

        def mask(b: Tensor, h: Tensor, query: Tensor, key: Tensor) -> Tensor:
            position = self.position(t, b, query)
            seen = position >= key if self.is_causal else key >= 0
            if window:
                seen = seen & (position - key < window)
            if "lengths" in t:
                seen = seen & (key < t["lengths"][b])
            if "documents" in t:
                documents = t["documents"]
                seen = seen & (documents[b, query] == documents[b, key])
            if self.keeps:
                seen = seen & t["attn_mask"].expand(self.shape)[b, h, query, key]
            if self.own_mask:
                seen = seen & self.own_mask(
                    b, h, position, key, *self.captured(t, b, h, query, key)
                )
            return seen

        return mask

    def score_mod(self, t: Tensors) -> Callable[..., Tensor]:
        cap, heads = self.attrs["softcap"], self.shape[1]

        def modify(score: Tensor, b: Tensor, h: Tensor, query: Tensor, key: Tensor) -> Tensor:
            position = self.position(t, b, query)
            if cap:
                score = torch.tanh(score / cap) * cap
            if self.attrs["alibi"]:
                score = score - (position - key).abs() * torch.exp2((h + 1) * (-8 / heads))
            if self.adds:
                score = score + t["attn_mask"].expand(self.shape)[b, h, query, key]
            if self.own_score:
                score = self.own_score(
                    score, b, h, position, key, *self.captured(t, b, h, query, key)
                )
            return score

        return modify

    def grid(self) -> list[Tensor]:
        """Each index along a dimension of its own."""
        return [
            torch.arange(size, device=self.device).view([size if d == dim else 1 for d in range(4)])
            for dim, size in enumerate(self.shape)
        ]

    def block_mask(self, t: Tensors) -> Any:
        if not (self.has_mask or self.is_causal):
            return None
        batch, heads = self.dense_mask(t).shape[:2]
        queries, keys = self.shape[2:]
        return self.flex.create_block_mask(
            self.mask_mod(t), batch, heads, queries, keys, device=self.device
        )

    def dense_mask(self, t: Tensors) -> Tensor:
        return self.mask_mod(t)(*self.grid())

    def dense_bias(self, t: Tensors) -> Tensor:
        """In floats, to which PyTorch would otherwise convert a bool mask in every call."""
        bias = self.score_mod(t)(torch.zeros((), device=self.device), *self.grid())
        return torch.where(self.dense_mask(t), bias, -math.inf).to(t["q"].dtype)

    def by_flex(self, q: Tensor, k: Tensor, v: Tensor, t: Tensors, mask: Any) -> Tensor:
        modifies = self.attrs["softcap"] or self.attrs["alibi"] or self.adds or self.own_score
        score_mod = self.score_mod(t) if modifies else None
        out: Tensor = self.flex.flex_attention(q, k, v, score_mod, mask, **self.options)
        return out

    def by_sdpa(self, q: Tensor, k: Tensor, v: Tensor, _: Tensors, mask: Any) -> Tensor:
        options: dict[str, Any] = self.options
        return F.scaled_dot_product_attention(q, k, v, mask, **options)

    def by_products(self, q: Tensor, k: Tensor, v: Tensor, t: Tensors, mask: Any) -> Tensor:
        if "enable_gqa" in self.options:
            k, v = (each.repeat_interleave(q.shape[1] // k.shape[1], 1) for each in (k, v))
        scores = self.score_mod(t)((q.float() * self.scale) @ k.float().mT, *self.grid())
        scores = torch.where(mask, scores.expand(self.shape), -math.inf)
        unseeing = scores.amax(-1, keepdim=True) == -math.inf
        return (scores.softmax(-1) @ v.float()).masked_fill_(unseeing, 0).to(q.dtype)

    def cached(self, t: Tensors, name: str) -> Tensor:
        """The sequences of k or v, with zeros past their lengths."""
        x, (batch, _, _, keys) = t[name], self.shape
        if "lengths" in t:
            unused = torch.arange(keys, device=self.device) >= t["lengths"][:, None]
        if "pages" in t:
            pages = (
                t["pages"].masked_fill(unused[:, :: x.shape[2]], 0)
                if "lengths" in t
                else t["pages"]
            )
            x = x.transpose(0, 1).index_select(1, pages.flatten())
            x = x.view(x.shape[0], batch, keys, x.shape[3]).transpose(0, 1)
        return x.masked_fill(unused[:, None, :, None], 0) if "lengths" in t else x

    def named(self, tensors: Sequence[Tensor]) -> Tensors:
        t = dict(zip(self.names, tensors))
        if "documents" in t:
            t["documents"] = t["documents"].expand(self.shape[0], self.shape[3]).contiguous()
        return t

    def start(self, tensors: Sequence[Tensor]) -> None:
        self.mask = self.make_mask(self.named(tensors))
        self.is_started = True

    def run(self, *tensors: Tensor) -> Tensor:
        t = self.named(tensors)
        mask = self.mask if self.is_started else self.make_mask(t)
        return self.attend(t["q"], self.cached(t, "k"), self.cached(t, "v"), t, mask)

    def outputs(self, result: Any) -> Sequence[Tensor]:
        return [result, *(result.new_zeros(s.shape, dtype=torch.int32) for s in self.writes[1:])]
