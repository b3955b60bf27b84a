"""What `apply` says of the tensors in its file that the operation does not read."""

import numpy as np
import pytest

HEADS, MATRIX, ROW = (np.ones(shape, "f4") for shape in [(1, 1, 2, 2), (2, 2), 2])
NEEDED = {
    "attention": {"q": HEADS, "k": HEADS, "v": HEADS},
    "rope": {"x": HEADS},
    "linear": {"x": MATRIX, "w": MATRIX},
    "layer_norm": {"x": MATRIX},
    "adam": {"param.w": ROW, "grad.w": ROW},
    "eigh": {"a": MATRIX},
}


def apply(trueline, op, strays, status):
    np.savez(trueline.folder / "in.npz", **NEEDED[op], **dict.fromkeys(strays, ROW))
    done = trueline("apply", op, "--in", "in.npz", "--out", "out.npz", status=status)
    assert (trueline.folder / "out.npz").exists() == (status == 0)
    return done.stderr


@pytest.mark.parametrize(
    ("op", "stray", "remedy"),
    [
        ("attention", "mask", "'attn_mask'"),
        ("attention", "seq_lens", "'lengths'"),
        ("attention", "scale", "scale=VALUE"),
        ("rope", "position_ids", "'positions'"),
        ("linear", "scales", "format=mxfp4"),
        ("linear", "Bias", "'bias'"),
        ("layer_norm", "gamma", "'weight'"),
        ("adam", "learning_rate", "'lr'"),
        ("adam", "betas", "betas=VALUE"),
    ],
)
def test_one_that_was_meant_to_count_is_refused(trueline, op, stray, remedy):
    said = apply(trueline, op, [stray], 2)
    assert f"'{stray}' would be ignored" in said and remedy in said


@pytest.mark.parametrize("op", NEEDED)
def test_others_get_a_warning(trueline, op):
    assert apply(trueline, op, [], 0) == ""
    assert f"{op} does not use 'out'" in apply(trueline, op, ["out"], 0)


def test_eigh_takes_any(trueline):
    assert "'d' and 2 more" in apply(trueline, "eigh", ["vectors", "uplo", *"bcdef"], 0)
