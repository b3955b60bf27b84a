"""`convert` and `inspect` on models' folders, and recipes."""

import json
import signal
import subprocess

import pytest
from conftest import ROOT
from test_convert import E4M3, FP4, load, save
from worker_client import PYTHON, needs

np = pytest.importorskip("numpy")

UP, DOWN = "model.layers.0.mlp.up_proj.weight", "model.layers.0.mlp.down_proj.weight"
KEPT = {
    "model.embed_tokens.weight": ((8, 64), "an embedding"),
    "lm_head.weight": ((8, 64), "the output layer"),
    "model.layers.0.mlp.gate.weight": ((8, 64), "a router"),
    "model.layers.0.ragged.weight": ((8, 48), "whole blocks"),
    "model.layers.0.conv.weight": ((8, 2, 64), "only the weights of linear layers"),
    "model.pooler.dense.weight": ((8, 64), "numbered layers"),
}


def write_folder(folder, shards, **config):
    folder.mkdir()
    places = {}
    for index, tensors in enumerate(shards):
        save(folder / f"part-{index}.safetensors", tensors, format="pt")
        places |= dict.fromkeys(tensors, f"part-{index}.safetensors")
    (folder / "model.safetensors.index.json").write_text(json.dumps({"weight_map": places}))
    (folder / "config.json").write_text(json.dumps({"model_type": "llama", **config}))


def decode_fp4(packed, scales):
    """Low nibble first, in blocks of 32 along the last dimension."""
    codes = np.stack([packed & 15, packed >> 4], axis=-1).reshape(*scales.shape, 32)
    values = FP4[codes] * 2.0 ** (scales[..., None].astype("f4") - 127)
    return values.reshape(*scales.shape[:-1], -1)


def config_of(folder):
    return json.loads((folder / "config.json").read_text())


def names_in(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*"))


@pytest.fixture
def model(tmp_path):
    rng = np.random.default_rng(1)
    shapes = {UP: (8, 64), DOWN: (4, 96), **{name: shape for name, (shape, _) in KEPT.items()}}
    weights = {name: rng.normal(size=shape).astype("f4") for name, shape in shapes.items()}
    first = {UP: weights[UP]}
    rest = {name: weight for name, weight in weights.items() if name != UP}
    write_folder(tmp_path / "model", [first, rest], eps=1e-05, limit=float("inf"))
    return weights


@pytest.mark.parametrize("source", ["model", "model/", "model/model.safetensors.index.json"])
def test_linear_layers_are_quantized_and_the_rest_kept(trueline, tmp_path, model, source):
    for name in ("tokenizer.json", "1_Pooling/config.json", "onnx/model.onnx", "tf_model.h5"):
        (tmp_path / "model" / name).parent.mkdir(exist_ok=True)
        (tmp_path / "model" / name).write_text(name)
    done = trueline("convert", source, "small/", "--mx", "mxfp4", "--json")
    assert "tf_model.h5" in done.stderr and "onnx" in done.stderr
    notes = {row["name"]: row.get("note") for row in json.loads(done.stdout)["tensors"]}
    stored, _ = load(tmp_path / "small/model.safetensors")
    for name, (_, reason) in KEPT.items():
        assert reason in notes[name] and np.array_equal(stored[name], model[name])
    assert (tmp_path / "small/1_Pooling/config.json").read_text() == "1_Pooling/config.json"
    assert not {"onnx", "tf_model.h5", "part-0.safetensors"} & set(names_in(tmp_path / "small"))

    trueline("convert", "small", "plain", "--dequantize")
    plain, _ = load(tmp_path / "plain/model.safetensors")
    assert config_of(tmp_path / "plain") == {**config_of(tmp_path / "model"), "dtype": "bfloat16"}
    for name in (UP, DOWN):
        decoded = decode_fp4(stored[f"{name}_packed"], stored[f"{name}_scale"])
        assert np.array_equal(plain[name], decoded)
        assert np.linalg.norm(decoded - model[name]) < 0.2 * np.linalg.norm(model[name])
    listed = {row["name"]: row["format"] for row in trueline.json("inspect", "small")["tensors"]}
    assert listed == {UP: "mxfp4", DOWN: "mxfp4", **dict.fromkeys(KEPT, "f32")}


def test_transformers_loads_what_we_decode(trueline):
    needs("compressed_tensors")
    script = [PYTHON, ROOT / "ci/dev/try_model_types.py", "--trueline", trueline.build / "trueline"]
    subprocess.run([*script, "llama", "mixtral", "bert"], check=True)


def test_a_shard_may_end_between_a_weight_and_its_scales(trueline, tmp_path):
    rng = np.random.default_rng(2)
    packed, scales = rng.integers(256, size=(4, 32), dtype="u1"), np.full((4, 2), 126, "u1")
    codes = np.full((4, 32), 0x40, "u1").view(E4M3)  # Each is 2.
    first = {f"{UP}_packed": packed, DOWN: codes}
    second = {f"{UP}_scale": scales, f"{DOWN}_scale": np.arange(4, dtype="f4").reshape(4, 1)}
    method = {"quant_method": "compressed-tensors"}
    write_folder(tmp_path / "model", [first, second], quantization_config=method)
    trueline("convert", "model", "plain", "--dequantize")
    plain, _ = load(tmp_path / "plain/model.safetensors")
    assert sorted(plain) == [DOWN, UP] and "quantization_config" not in config_of(
        tmp_path / "plain"
    )
    assert np.array_equal(plain[UP], decode_fp4(packed, scales))
    assert plain[DOWN][:, 0].tolist() == [0, 2, 4, 6]
    said = trueline("convert", "model", "half", "--dequantize", "--keep", DOWN, status=2).stderr
    assert "would stay quantized" in said and not (tmp_path / "half").exists()


def test_gpt_oss_experts_are_transposed_as_transformers_keeps_them(trueline, tmp_path):
    rng = np.random.default_rng(3)
    name = "model.layers.0.mlp.experts.down_proj"
    blocks = rng.integers(256, size=(3, 700, 4, 16), dtype="u1")
    scales = rng.integers(120, 130, size=(3, 700, 4), dtype="u1")
    config = {"model_type": "gpt_oss", "quantization_config": {"quant_method": "mxfp4"}}
    shards = [{f"{name}_blocks": blocks}, {f"{name}_scales": scales}]
    write_folder(tmp_path / "model", shards, **config)
    trueline("convert", "model", "plain", "--dequantize")
    plain, _ = load(tmp_path / "plain/model.safetensors")
    assert np.array_equal(plain[name], decode_fp4(blocks, scales).transpose(0, 2, 1))


def test_only_an_untouched_earlier_result_is_replaced(trueline, tmp_path, model):
    convert = ("convert", "model", "small", "--mx")
    trueline(*convert, "mxfp4")
    trueline(*convert, "mxfp8_e4m3")
    assert config_of(tmp_path / "small")["quantization_config"]["format"] == "mxfp8-quantized"
    (tmp_path / "small/notes.txt").write_text("mine")
    assert "notes.txt" in trueline(*convert, "mxfp4", status=2).stderr
    (tmp_path / "small/notes.txt").unlink()
    (tmp_path / "small/config.json").write_text("{}")
    assert "config.json" in trueline(*convert, "mxfp4", status=2).stderr
    before = names_in(tmp_path)
    for target in ("model", ".", "model/part-0.safetensors", "model/config.json"):
        trueline("convert", "model", target, "--mx", "mxfp4", status=2)
    assert names_in(tmp_path) == before and not list(tmp_path.glob("*.part"))


def test_an_interrupted_conversion_leaves_nothing(trueline, tmp_path):
    weights = {f"layers.{i}.up.weight": np.ones((2048, 1024), "f4") for i in range(8)}
    write_folder(tmp_path / "model", [weights])
    with trueline.start("convert", "model", "small", "--mx", "mxfp4") as process:
        process.stderr.readline()
        process.send_signal(signal.SIGINT)
        process.communicate()
    expected = ["model", "small"] if process.returncode == 0 else ["model"]
    assert sorted(path.name for path in tmp_path.iterdir()) == expected


@pytest.mark.parametrize(
    ("file", "text", "cause"),
    [
        ("config.json", None, "no config.json"),
        ("config.json", "{", "does not hold a JSON object"),
        ("config.json", '{"model_type": "gpt2"}', "Conv1D"),
        ("config.json", '{"model_type": "new"}', "--any-model"),
        ("config.json", '{"quantization_config": {"quant_method": "awq"}}', "'awq'"),
        ("part-1.safetensors", None, "part-1.safetensors: cannot open"),
        ("part-1.safetensors", "version https://git-lfs", "Git LFS"),
        ("model.safetensors.index.json", None, "neither model.safetensors"),
        ("model.safetensors.index.json", '{"weight_map": {"a": "../b"}}', "no file beside it"),
        ("model.safetensors.index.json", '{"weight_map": {"a": "part-0.safetensors"}}', "lacks it"),
    ],
)
def test_a_folder_that_would_not_load_is_refused(trueline, tmp_path, model, file, text, cause):
    (tmp_path / "model" / file).unlink()
    if text:
        (tmp_path / "model" / file).write_text(text)
    assert cause in trueline("convert", "model", "small", "--mx", "mxfp4", status=2).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["model"]


def test_formats_and_files_that_transformers_cannot_load(trueline, model):
    said = trueline("convert", "model", "small", "--mx", "mxint8", status=2).stderr
    assert "cannot decode mxint8" in said
    said = trueline("convert", "model", "one.safetensors", "--mx", "mxint8").stderr
    assert "convert the whole folder" in said


def test_a_recipe_gives_each_tensor_its_format(trueline, tmp_path, model):
    def apply(formats, status=0):
        recipe = {"recipe": 1, "scale": "rceil", "formats": formats}
        (tmp_path / "recipe.json").write_text(json.dumps(recipe), encoding="utf-8-sig")
        return trueline(
            "convert", "model", "small", "--recipe=recipe.json", "--json", status=status
        )

    rows = json.loads(apply({f"wrapper.{UP}": "mxfp6_e2m3", "down_proj.weight": "mxfp4"}).stdout)
    formats = {row["name"]: row["format"] for row in rows["tensors"]}
    assert formats == {UP: "mxfp6_e2m3", DOWN: "mxfp4", **dict.fromkeys(KEPT, "f32")}
    assert config_of(tmp_path / "small")["quantization_config"]["format"] == "mixed-precision"
    trueline("convert", "model", "plain.safetensors", "--mx", "mxfp4", "--scale", "rceil")
    scales = load(tmp_path / "plain.safetensors")[0][f"{DOWN}.scales"]
    assert np.array_equal(load(tmp_path / "small/model.safetensors")[0][f"{DOWN}_scale"], scales)
    assert "none of its tensors" in apply({"o_proj.weight": "mxfp4"}, status=2).stderr
    assert "several of its tensors" in apply({"weight": "mxfp4"}, status=2).stderr
    assert "unknown MX format 'fp4'" in apply({UP: "fp4"}, status=2).stderr
