"""Expressions that export to the engine's operators, over the inputs of `make_inputs`."""

import torch


def make_inputs():
    torch.manual_seed(0)
    return {
        "x": torch.randn(3, 4, 6),
        "y": torch.randn(4, 6),
        "p": torch.rand(3, 4, 6) + 0.5,
        "d": torch.randn(4, 6, dtype=torch.float64),
        "h": torch.randn(4, 6).bfloat16(),
        "g": torch.randn(4, 6).half(),
        "i": torch.randint(-9, 9, (4, 6)),
        "j": torch.randint(1, 4, (6,), dtype=torch.int32),
        "u": torch.randint(0, 256, (4, 6), dtype=torch.uint8),
        "m": torch.rand(4, 6) > 0.5,
        "k": torch.tensor([2, 0, -1]),
        "s": torch.tensor(1.5, dtype=torch.float64),
        "n": torch.tensor([1.5, float("nan"), float("inf"), -float("inf"), -0.5, 2.5]),
    }


# Each is separated from the next by a semicolon or a line's end. T is torch, F its functional.
POINTWISE = """
x + y; T.add(x, y, alpha=2.5); T.sub(i, j, alpha=3); 2 - x; x * y; x / p; i / j; i // j; i % j
T.div(i, j, rounding_mode="trunc"); T.div(x, p, rounding_mode="floor"); x % 0.7; T.fmod(i, j)
x ** 2; x ** 3; p ** -0.5; p ** 1.7; p ** y; 2 ** x; i ** 2; j ** j; T.maximum(y, n); T.min(x, y)
T.addcmul(x, y, p, value=0.5); T.addcdiv(x, y, p); T.lerp(x, y, 0.3); T.lerp(x, y, p); -i; i.abs()
x.sign(); x.square(); n.floor(); n.ceil(); n.round(); n.trunc(); i.floor(); x.frac(); j.reciprocal()
p.sqrt(); j.rsqrt(); x.exp(); x.exp2(); x.expm1(); p.log(); p.log2(); p.log10(); p.log1p(); x.sin()
x.cos(); (x / 4).tan(); x.sinh(); x.cosh(); n.tanh(); x.erf(); n.sigmoid(); n.relu(); F.relu6(x * 9)
F.leaky_relu(x, 0.2); F.elu(x, 0.7); F.gelu(x); F.gelu(d, approximate="tanh"); F.silu(x); F.mish(x)
F.softplus(x, 2, 1); F.logsigmoid(x); F.hardtanh(x); F.hardsigmoid(x * 4); F.hardswish(x * 4)
F.threshold(x, 0.1, 7); n.clamp(-1, 2); i.clamp(max=0.5); x.clamp_min(y); x.clamp_max(0)
n.nan_to_num(); n.nan_to_num(1, 2, 3); T.where(m, x, i); T.where(m, 1, 0.5); T.where(m, h, 2.0)
x.masked_fill(m, -T.inf); i.masked_fill(m, s); i == j; n != n; i < 0.5; h <= 0.1; x > y; u >= 128
n.isnan(); n.isinf(); n.isfinite(); T.logical_not(i); T.logical_and(i, m); T.logical_or(y, m)
T.fmax(n, y); T.fmin(y, n); T.logaddexp(y, n); T.xlogy(i, p); (p - 1).atanh(); F.celu(x, 2)
F.selu(x); F.glu(x, 1); T.logical_xor(i, m); u & 15; m | (i > 0); i ^ j; u >> 4; j << 2; ~m; ~u
F.dropout(x, 0.5, False); n.asinh(); (x * 1e30).asinh(); n.acosh(); (d * 1e200).acosh()
F.hardshrink(n); F.softshrink(n, 0.7); n.isposinf(); n.isneginf(); n.atan(); (d * 9).atan()
T.atan2(n[:, None], -n); T.atan2(d * 0, d.flip(0) * 0); (d / 2).asin(); y.acos(); T.hypot(n, y)
F.prelu(x, y[:, 0]); (p - 0.6).logit(0.2); T.sinc(i); T.heaviside(i, -i + 1); m.square()
"""

PROMOTION = """
i + 1.5; j + 1; u + 200; u * u; m + m; m * 2; m + 1.5; j + i; u + i.to(T.int8); y + d; y * s; j * s
h + y; h + g; h * 0.1; h * s; g / 3; g + i; j + i[0, 0]; m + j[0]; s + y[0, 0]; d * 0.1; d.exp()
(x * 9).to(T.int32); i.to(T.uint8); y.bool(); y.half(); d.bfloat16(); m.float(); y.type_as(d)
y.to(T.float8_e4m3fn).float(); y.to(T.float8_e5m2).float(); y.view(T.int32); u.view(T.int16)
y.view(T.uint8); u.view(T.float8_e8m0fnu).float(); h.sum(); h @ h.T; F.linear(h, h, h[:, 0])
"""

SHAPES = """
x.view(-1, 8); x.permute(2, 0, 1).reshape(6, 12); x.mT.reshape(-1); x[:, ::2].reshape(3, 2, 2, 3)
x.view_as(p); x.flatten(1); x.unflatten(2, (2, -1)); x[:, :1].squeeze(1); x[:1, :1].squeeze()
x[:1].squeeze((0, 1)); x.unsqueeze(-2); x.transpose(0, 2).contiguous(); y.t(); y.T; y.mH
x.movedim(0, 2); y.expand(2, -1, 6); y.expand_as(x); x[1:, -3:99, 1::4]; x[:, 3:1]; x[-1, 2]
x.narrow(2, -4, 3); x.split(4, 2); x.split([1, 3], 1); x.chunk(2); y.unbind(1); x.diagonal(1, 1, 2)
y.diagonal(-1); y.as_strided((3, 3), (2, 1), 1); x.detach(); x.clone(); T.t_copy(y); s.view(1, 1)
T.cat([y, i, y[:0]]); T.cat([x, p], -1); T.stack([y, y * 2], 1); y.repeat(2, 1, 3); y.tile(2)
y.repeat_interleave(2, 0); y.repeat_interleave(2); x.flip(0, 2); x.roll((1, -2), (0, 2)); y.roll(7)
F.pad(x, (1, 2, -1, 1), value=3); T.slice_scatter(x, p[:, :2], 1, 0, 4, 2)
T.select_scatter(x, y, 0, 1); x.tril(); m.triu(1); T.diag_embed(y, 1); i.diff(2, prepend=i[:, :1])
F.embedding(j, y); x.index_select(2, j); y.gather(1, i % 6); x[k]; x[:, k, k]; x[k, :, k]
x[k[:, None], j]; x.index_put((k[:2],), y); x.index_put((k, k), y[:3])
x.index_copy(1, k[:2], p[:, :2]); T.zeros(2, 3); T.ones(2, dtype=T.int32); T.full((2,), 7)
T.full((2,), True); i.new_ones(3); y.new_zeros(()); h.new_full((2,), 0.1); T.zeros_like(i)
T.ones_like(x.mT); T.full_like(m, 2, dtype=T.int8); T.scalar_tensor(3); T.arange(5)
T.arange(7, 1, -2); T.arange(0, 1, 0.3); T.linspace(-1, 2, 7); T.eye(3, 4); y.diag(1)
j.diag(-1); T.hstack([y, i]); T.hstack([j, s]); T.vstack([y, j]); i.diff(0, append=i)
x.unfold(1, 3, 1); F.one_hot(i % 5, 6)
T.arange(2.5, -3, -1.5, dtype=T.int32); T.meshgrid(j, j[:2], indexing="xy")
T.diagonal_scatter(y, j[:4], 1); y.scatter(1, k[None, :2], 7.0); y.scatter(0, j[None], y * 2)
y.scatter_add(1, i[:3] % 6, x[0]); n.topk(6); n.topk(6, largest=False); u.topk(2, 0, False)[0]
"""

REDUCTIONS = """
x.sum(); x.sum((0, -1), True); i.sum(1); m.sum(); j.sum(dtype=T.int32); s.sum(0); x[:0].sum(0)
x.mean(); x.mean(1); i.mean(0, dtype=T.float64); p.prod(1); x.amax((1, 2)); x.amin(0); n.max()
i.min(); x.argmax(); x.argmin(1, True); i.max(1); x.min(-1, True); m.any(); m.all(0); u.any(1)
x.var(); x.var(1, False); x.std((0, 1), correction=2); T.var_mean(x, 2); T.std_mean(d)
x.logsumexp(1); x.norm(); x.norm(1, 2); T.linalg.vector_norm(x, T.inf, 0)
T.linalg.vector_norm(x, 3, (0, 2), True); x.cumsum(1); m.cumsum(-1); x.softmax(1); x.log_softmax(-1)
h.softmax(0, T.float32); F.layer_norm(x, (6,)); F.layer_norm(x, (4, 6), y, y * 2, 0.1)
F.layer_norm(x, (6,), None, y[0]); F.rms_norm(x, (6,), y[0])
F.batch_norm(x, y[:, 0], p[0, :, 0], y[:, 1], y[:, 2]); F.linear(x, y); F.linear(x, y, y[:, 0])
F.linear(d, d, d[:, 0]); F.linear(x, y[0]); x @ y.T; y[0] @ x.mT; x @ y[0]; y[0] @ y[1]
T.bmm(x, p.mT); T.mv(y, y[0]); T.addmm(y[:, 0], y, y.T); T.addmm(y[:, :4], y, y.T, beta=2, alpha=3)
T.addmm(n[:4], y, y.T, beta=0); T.baddbmm(y[:, :4], x, p.mT); T.outer(y[0], j)
T.linalg.eigvalsh(x @ x.mT); T.linalg.eigh(d[:, :4], "U")[1].abs()
F.scaled_dot_product_attention(x, p, x); F.scaled_dot_product_attention(x, p, x, is_causal=True)
F.scaled_dot_product_attention(y, y, y, m[0, :4][None]); F.scaled_dot_product_attention(d, d, d)
F.scaled_dot_product_attention(x[:2, None, None], p[None], x[:1], y[:, :4])
F.scaled_dot_product_attention(x, p, x, m[:, :4] & (y[:, :1] > 0), scale=0.3)
F.scaled_dot_product_attention(x[None], p[None, :1], x[None, :1], y[:, :4], enable_gqa=True)
T.aminmax(x, dim=1); i.count_nonzero(0); n[:2].nansum(); F.mse_loss(x, p)
F.l1_loss(x, p, reduction="sum"); F.group_norm(x, 2, y[:, 0], y[:, 1])
T.einsum("bik,bjk->bji", x, p); T.einsum("...k,jk", x, y)
T.einsum("aij, ij, bkj -> ak", x, y[:1], p); T.einsum("i,j", y[0], y[1]); T.einsum("ijk->ki", x)
x * y.max().item(); x + (i.sum().item() // 2 - 1); i.trace(); F.cosine_similarity(x, y[:1], 1)
F.cosine_similarity(y, y * m * m[:, :1])
"""

LAYERS = """
F.conv1d(x, p[:2, :2, :3], y[0, :2], 2, 1, groups=2); T.linalg.norm(x); T.linalg.norm(x, 1, -1)
F.conv2d(x, p[None, :, :2, :2], padding="same"); T._weight_norm(x, y[None, :, :1], 1)
F.conv2d(x[None], p[:, None, :2, :3], None, (1, 2), (2, 0), 2, 3); F.conv3d(x[None], p[None, None])
F.conv_transpose1d(x, y.view(4, 2, 3), y[0, :4], 3, 2, 1, 2); F.conv1d(h, h.view(2, 4, 3))
F.max_pool2d(x, 3, 2, 1, ceil_mode=True, return_indices=True); F.max_pool1d(n[None], 2)
F.avg_pool2d(x, 3, 2, 1, True); F.avg_pool1d(x, 3, 2, 1, True, False)
F.adaptive_avg_pool2d(x, (3, 2)); F.interpolate(x[None], scale_factor=1.7)
F.interpolate(x[None], (7, 4), mode="bilinear"); F.interpolate(x, 9, None, "linear", True)
F.pixel_shuffle(x.transpose(0, 1), 2); F.pixel_unshuffle(x, 2); F.instance_norm(x, weight=y[:, 0])
F.pad(x, (2, 1, 0, 3), "reflect"); F.pad(x, (2, -1), "replicate"); F.pad(x, (1, 3), "circular")
T.lstm_cell(y, (y[:, :1], y[:, 1:2]), x[0], p[0, :, :1], y[:, 2], y[:, 3])
T.gru(x, x[:2, :3, :1], [y[:3], y[:3, :1], y[1:], y[1:, 1:2]], False, 1, 0, False, True, True)
T.rnn_tanh_cell(y, y[:, :4], x[0], p[0, :, :4]); F.huber_loss(x, p); F.smooth_l1_loss(x, p)
F.cross_entropy(x, i[:3] % 4, p[0, :, 0], ignore_index=1); F.nll_loss(y, j[:4].long(), reduce=False)
"""

# Near overflow, and where PyTorch's own rules have exceptions.
EDGES = """
m.any(dim=()); u.all(dim=()); y.any(dim=(), keepdim=True); x[:, :0].logsumexp(1)
T.ldexp(y * 1e-30, i * 0 + 150); T.ldexp(y * 0, i * 30); T.ldexp(y * 1e30, i - 200) * 1e30
T.ldexp(n, i * 99); T.ldexp(d * 1e-300, i + 1500); T.ldexp(g / 1000, j + 18)
T.ldexp(i, j); T.ldexp(y, y)
(y[0, :3] * 0 + 89).cosh(); (y[0, :3] * 0 - 89).sinh(); n.sinh(); n.cosh(); (d * 99).sinh()
T.arange(0, 2.4, dtype=T.int64); T.arange(0.5, 4, 1.5, dtype=T.int64)
T.arange(0, 2.4, dtype=T.int32)
g * 0 - 60000 + 70000; (h * 0 + 1 - 1.003) * 999; (1.003 - (h * 0 + 1)) * 999; (h * 0 + 1) % 1.003
T.fmod(h * 0 + 1, 1.003); (h * 0 + 2) ** 60.1; 1.003 ** (h * 0 + 200); T.xlogy(h * 999, 1.003)
(g * 0 + 0.5) * 70000; (g * 0 + 60000) / 70000
F.interpolate(x[None], scale_factor=1.1); F.interpolate(x[None], scale_factor=(2.1, 1.5))
F.interpolate(x, scale_factor=1.1); F.interpolate(x[None, None], scale_factor=2.1)
F.interpolate(y.repeat(16, 11)[None, None, :, :64], scale_factor=1.01)
F.interpolate(y.repeat(16, 11)[None, None, :, :65], scale_factor=1.01)
F.interpolate((x.repeat(22, 17, 1) + 1).permute(2, 0, 1)[None], scale_factor=1.01)
F.interpolate(x.repeat(2, 17, 11)[None], scale_factor=1.01)
F.interpolate(x.repeat(2, 1, 1, 1).permute(3, 0, 1, 2)[None], scale_factor=2.1)
"""

TABLES = {
    "edges": EDGES,
    "pointwise": POINTWISE,
    "promotion": PROMOTION,
    "shapes": SHAPES,
    "reductions": REDUCTIONS,
    "layers": LAYERS,
}


class Table(torch.nn.Module):
    def __init__(self, text):
        super().__init__()
        self.expressions = [each.strip() for each in text.strip().replace("\n", ";").split(";")]
        self.labels = []

    def forward(self, x, y, p, d, h, g, i, j, u, m, k, s, n):
        names = {**locals(), "T": torch, "F": torch.nn.functional}
        outputs, labels = [], []
        for expression in self.expressions:
            value = eval(expression, names)
            values = list(value) if isinstance(value, (tuple, list)) else [value]
            outputs += values
            labels += [expression] * len(values)
        if not torch.compiler.is_exporting():
            self.labels = labels
        return outputs
