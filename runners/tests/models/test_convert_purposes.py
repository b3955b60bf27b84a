"""`convert` heeds what a tensor is for: it applies scales, and keeps what it would damage."""

import json
import zipfile

import pytest
from test_convert import E4M3, E8M0, load, np, save, zipped

CODES = np.arange(127)  # E4M3's finite magnitudes, by its definition.
MAGNITUDES = np.where(CODES < 8, CODES / 2**9, (8 + CODES % 8) * 2.0 ** (CODES // 8 - 10))
OWN_SCALE = {"l.weight_scale": np.ones((), "f4")}


def fp8(*shape):
    """Random codes, and their values."""
    rng = np.random.default_rng(1)
    codes, signs = rng.integers(0, 127, shape), rng.integers(0, 2, shape)
    values = MAGNITUDES[codes] * (1 - 2 * signs)
    return (codes + 128 * signs).astype("u1").view(E4M3), values.astype("f4")


def convert(trueline, arrays, *options):
    """The result's arrays, and each tensor's row."""
    save(trueline.folder / "a", arrays)
    rows = trueline.json("convert", "a", "b.safetensors", *options)["tensors"]
    return load(trueline.folder / "b.safetensors")[0], {row["name"]: row for row in rows}


@pytest.mark.parametrize(
    ("name", "shape", "scale_shape", "blocks"),
    [
        ("weight_scale", (5, 40), (), (5, 40)),
        ("scale_weight", (40,), (1, 1), (40,)),
        ("weight_scale", (40, 40), (40,), (1, 40)),
        ("weight_scale", (40, 40), (40, 1), (1, 40)),
        ("weight_scale", (40, 40), (1, 40), (40, 1)),
        ("weight_scale", (6, 4, 3, 3), (6,), (1, 4, 3, 3)),
        ("weight_scale_inv", (576, 300), (5, 3), (128, 128)),
        ("weight_scale_inv", (3, 192, 256), (3, 2, 2), (1, 128, 128)),
        ("weight_scale", (2, 140001), (2, 4376), (1, 32)),
    ],
)
def test_fp8_is_multiplied_by_its_scale(trueline, name, shape, scale_shape, blocks):
    codes, values = fp8(*shape)
    scale = np.asarray(np.random.default_rng(2).uniform(1e-4, 1e-3, scale_shape), "f4")
    arrays = {f"l.{name}": scale, "l.weight": codes, "l.input_scale": np.ones(1, "f4")}
    found, rows = convert(trueline, arrays, "--dequantize")
    grid = scale.reshape([-(-size // block) for size, block in zip(shape, blocks, strict=True)])
    factors = np.kron(grid, np.ones(blocks, "f4"))[tuple(map(slice, shape))]
    assert found.keys() == rows.keys() == {"l.weight", "l.input_scale"}
    np.testing.assert_array_equal(found["l.weight"], values * factors, strict=True)
    assert rows["l.weight"]["scaled_by"] == f"l.{name}"
    assert rows["l.weight"]["bytes_before"] == codes.nbytes + scale.nbytes


def test_fp8_is_quantized_as_its_true_values_are(trueline):
    codes, values = fp8(4, 64)
    exponents = np.arange(110, 118, dtype="u1").reshape(4, 2)
    true = np.ldexp(values, exponents.repeat(32, 1).astype("i4") - 127)
    arrays = {"l.weight": codes, "l.weight_scale": exponents.view(E8M0)}
    found, _ = convert(trueline, arrays, "--mx", "mxfp4")
    np.testing.assert_equal(found, convert(trueline, {"l.weight": true}, "--mx", "mxfp4")[0])


@pytest.mark.parametrize(
    "options",
    [
        "--dequantize --keep l.weight",
        "--dequantize --keep l.weight_scale",
        "--mx mxfp4 --keep l.weight_scale",
        "--mx mxfp8_e4m3",
    ],
)
def test_a_weight_and_its_scale_are_kept_together(trueline, options):
    arrays = {"l.weight": fp8(4, 64)[0], "l.weight_scale": np.full((4, 1), 120, "u1").view(E8M0)}
    found, rows = convert(trueline, arrays, *options.split())
    np.testing.assert_equal(found, arrays)
    assert all(row["note"] for row in rows.values())


BYTES, FLOATS = np.ones((4, 16), "u1"), np.ones((4, 64), "f2")
NOT_DECODED = {
    "nvfp4": {"l.weight": BYTES, "l.weight_scale": fp8(4, 2)[0], "l.weight_scale_2": FLOATS[0]},
    "packed": {"l.weight_packed": BYTES, "l.weight_scale": fp8(4, 2)[0]},
    "gptq": {"l.qweight": BYTES.astype("i4"), "l.scales": FLOATS},
    "bitsandbytes": {"l.weight": BYTES, "l.weight.absmax": FLOATS[0]},
    "int8": {"l.weight": BYTES.astype("i1"), "l.weight_scale": FLOATS[:, :1]},
    "zero point": {"l.weight": fp8(4, 64)[0], **OWN_SCALE, "l.weight_zero_point": FLOATS},
    "two scales": {"l.weight": fp8(4, 64)[0], **OWN_SCALE, "l.weight_scale_inv": FLOATS},
    "unknown name": {"l.codes": fp8(4, 64)[0], "l.scales": BYTES[:, :2].copy().view(E8M0)},
    "camel case": {"l.weight": fp8(4, 64)[0], "l.weightScale": FLOATS},
    "scaling factor": {"l.weight": fp8(4, 64)[0], "l.weights_scaling_factor": FLOATS},
    "scaler": {"l.weight": BYTES.astype("i1"), "l.weight_scaler": FLOATS},
    "quantizer": {"l.weight": fp8(4, 64)[0], "l.weight_quantizer._scale": FLOATS},
    "scale in MX": {
        "l.weight": fp8(4, 64)[0],
        "l.weight_scale.blocks": BYTES[:, None],
        "l.weight_scale.scales": BYTES[:, :1],
    },
    "fused layers": {"l.weight": fp8(6, 64)[0], "l.weight_scale": FLOATS[0, :3]},
    "odd blocks": {"l.weight": fp8(4, 96)[0], "l.weight_scale": FLOATS[:, :4]},
    "scale alone": {"l.weight_scale_inv": FLOATS},
    "blocks alone": {"l.up_blocks": BYTES},
    "scales alone": {"l.up_scales": BYTES},
}


@pytest.mark.parametrize("arrays", NOT_DECODED.values(), ids=NOT_DECODED)
def test_what_cannot_be_decoded_is_refused_or_kept_whole(trueline, arrays):
    save(trueline.folder / "a", arrays)
    said = trueline("convert", "a", "b.safetensors", "--dequantize", status=2).stderr
    assert f"cannot dequantize '{next(iter(arrays))}'" in said and "--keep" in said
    assert [path.name for path in trueline.folder.iterdir()] == ["a"]
    for options in (["--mx", "mxfp4"], ["--dequantize", "--keep", next(iter(arrays))]):
        np.testing.assert_equal(convert(trueline, arrays, *options)[0], arrays)


def test_a_weight_whose_scale_is_in_another_shard_is_refused(trueline):
    save(trueline.folder / "a", {"l.weight": fp8(4, 4)[0], **OWN_SCALE, "m.weight": fp8(4, 4)[0]})
    said = trueline("convert", "a", "b.safetensors", "--dequantize", status=2).stderr
    assert "'m.weight'" in said and "whole folder" in said


@pytest.mark.parametrize("name", ["l.weight", "experts.down_proj"])
@pytest.mark.parametrize("largest", [448, 224])
def test_a_lone_weight_that_fills_the_range_is_refused(trueline, name, largest):
    codes = np.zeros((300, 701), "u1")
    codes[-1, -1] = 128 + list(MAGNITUDES).index(largest)
    arrays = {name: codes.view(E4M3)}
    save(trueline.folder / "a", arrays)
    said = trueline("convert", "a", "b.safetensors", "--dequantize", status=2).stderr
    assert f"'{name}'" in said and "fill the range" in said and "without --dequantize" in said
    assert [path.name for path in trueline.folder.iterdir()] == ["a"]
    np.testing.assert_equal(convert(trueline, arrays, "--dequantize", "--keep", name)[0], arrays)
    trueline("convert", "a", "b.npz")
    assert np.load(trueline.folder / "b.npz")[name][-1, -1] == -largest


def test_a_wide_weight_beside_a_scale_has_its_true_values(trueline):
    arrays = {"l.weight": FLOATS, "l.weight_scale": np.full((), 1 / 448, "f4")}
    found, rows = convert(trueline, arrays, "--dequantize")
    np.testing.assert_equal(found, arrays)
    assert "scale is not applied" in rows["l.weight"]["note"]
    assert "scale is not applied" in trueline("convert", "a", "c.npz", "--dequantize").stdout
    save(trueline.folder / "a", arrays | {"l.weight": FLOATS * 448})
    said = trueline("convert", "a", "b.safetensors", "--dequantize", status=2).stderr
    assert "codes in a wider dtype" in said and "--keep" in said


def test_a_model_that_was_only_cast_to_fp8_is_widened(trueline):
    codes = np.random.default_rng(1).integers(0, 96, (4, 64))  # Up to 30.
    codes, values = codes.astype("u1").view(E4M3), MAGNITUDES[codes]
    arrays = {"l.weight": codes, "l.scale": codes[0], "text_projection": codes}
    found, _ = convert(trueline, arrays | {"logit_scale": FLOATS[0]}, "--dequantize")
    np.testing.assert_equal([found[name] for name in arrays], [values, values[0], values])


def test_what_would_be_damaged_or_grow_is_kept_with_the_reason(trueline):
    def ending_with(value, dtype="f4"):
        return np.append(np.zeros(200 * 701 - 1), value).astype(dtype).reshape(200, 701)

    kept = {
        "causal": (ending_with(-np.inf), "NaN or Inf"),
        "broken": (ending_with(np.nan, "f2"), "NaN or Inf"),
        "lowest": (ending_with(np.finfo("f4").min), "may become Inf"),
        "half": (ending_with(-65504, "f2"), "may become Inf"),
        "huge": (ending_with(1e200, "f8"), "may become Inf"),
        "tiny": (ending_with(1e-60, "f8"), "below the range"),
        "point.weight": (np.ones((8, 64, 1, 1), "f4"), "no smaller"),
        "conv.weight": (np.ones((8, 64, 3, 3), "f4"), "no smaller"),
        "attn.causal_mask": (FLOATS, "mask"),
        "experts.down_proj_bias": (FLOATS, "bias"),
        "attn.causalMask": (FLOATS, "mask"),
        "embeddings.position_ids": (FLOATS, "indices"),
        "norm.running_var": (FLOATS, "variance"),
        "state.exp_avg_sq": (FLOATS, "variance"),
        "rotary.cos_cached": (FLOATS, "rotary"),
    }
    arrays = {name: array for name, (array, _) in kept.items()}
    weights = dict.fromkeys(["mask_decoder.upscale.weight", "mask_weight", "cosmos"], FLOATS)
    found, rows = convert(trueline, arrays | weights, "--mx", "mxfp4")
    assert all(rows[name]["format"] == "mxfp4" for name in weights)
    for name, (array, reason) in kept.items():
        np.testing.assert_array_equal(found[name], array, strict=True)
        assert reason in rows[name]["note"], name


def test_mx_grows_only_if_it_loses_nothing(trueline):
    # With E2M3's three bits after the point, 7.5 needs one more than E5M2 has.
    save(trueline.folder / "a", {"fine": FLOATS * 7.5, "coarse": FLOATS * 6})
    trueline("convert", "a", "b.safetensors", "--mx", "mxfp6_e2m3")
    fine, coarse = trueline.json("convert", "b.safetensors", "c.pt2", "--mx", "mxfp8_e5m2")[
        "tensors"
    ]
    assert (fine["format"], coarse["format"]) == ("mxfp6_e2m3", "mxfp8_e5m2")
    assert "would grow" in fine["note"] and coarse["worst_error"] == 0


def test_a_block_that_is_nan_already_is_counted(trueline):
    arrays = {"w.blocks": BYTES[None], "w.scales": np.array([[127, 255, 127, 127]], "u1")}
    _, rows = convert(trueline, arrays, "--mx", "mxint8")
    assert (rows["w"]["format"], rows["w"]["nan_blocks"]) == ("mxint8", 1)


def read_module(path):
    """The kind of each input, and the highest number of a dtype."""
    with zipfile.ZipFile(path) as archive:
        module = json.loads(archive.read("model/models/model.json"))["graph_module"]
    roles = [next(iter(spec)) for spec in module["signature"]["input_specs"]]
    return roles, max(value["dtype"] for value in module["graph"]["tensor_values"].values())


@pytest.mark.parametrize("minor", [14, 17, 20])
def test_a_program_gets_only_what_its_pytorch_loads(trueline, tmp_path, minor):
    """PyTorch 2.9 writes the schema 8.14, and cannot load a parameter of integers. Its dtypes end
    at 32, as do those of 2.11, which writes 8.17."""
    save(tmp_path / "a", {"w": FLOATS * 3, "ids": BYTES, "bias": FLOATS[0]})
    trueline("convert", "a", "a.pt2")
    with zipfile.ZipFile(tmp_path / "a.pt2") as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    program = json.loads(members["model/models/model.json"])
    program["schema_version"]["minor"] = minor
    zipped(tmp_path / "a.pt2", members | {"model/models/model.json": json.dumps(program)})
    trueline("convert", "a.pt2", "b.pt2", "--mx", "mxfp4")
    older = (["parameter"] + ["buffer"] * 5, 7)
    newer = (["parameter"] * 3 + ["buffer"] * 2, 33)
    assert read_module(tmp_path / "b.pt2") == (newer if minor == 20 else older)
    trueline("apply", "b.pt2", "--out", "out.npz")
    assert np.load(tmp_path / "out.npz")["out.0"].tolist() == (FLOATS * 3).tolist()
    trueline("convert", "b.pt2", "c.pt2", "--dequantize")
    assert read_module(tmp_path / "c.pt2")[0] == ["parameter", "parameter", "buffer"]
