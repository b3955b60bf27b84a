#!/usr/bin/env python3
"""Lists the types of model whose converted folders transformers loads.

For each type it makes a tiny random model, converts its folder, and loads the result. A type
passes if no weight is missing, and its weights and logits are those of our own decoding. That must
hold for MXFP4, for MXFP8, and for a recipe that mixes formats. It needs transformers and
compressed-tensors.

Without names it tries every type of language model, and prints engine/formats/folder/model_types.h.
"""

import argparse
import contextlib
import io
import json
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path
from typing import Any

import torch
import transformers
from transformers.models.auto import modeling_auto

ROOT = Path(__file__).resolve().parents[2]
FORMATS = ["mxfp4", "mxfp6_e2m3", "mxfp8_e4m3"]
MOST_PARAMETERS = 20_000_000
SIZES = {
    64: "hidden_size d_model n_embd dim embedding_size word_embed_proj_dim encoder_hidden_size "
    "intermediate_size d_ff ffn_dim n_inner hidden_dim encoder_ffn_dim decoder_ffn_dim "
    "moe_intermediate_size shared_expert_intermediate_size intermediate_size_mlp ffn_hidden_size "
    "prefix_dense_intermediate_size vocab_size vocab_size_per_layer_input",
    32: "head_dim d_kv kv_lora_rank q_lora_rank v_head_dim hidden_size_per_layer_input",
    16: "qk_rope_head_dim qk_nope_head_dim rotary_dim",
    4: "num_experts num_local_experts n_routed_experts",
    2: "num_hidden_layers n_layer n_layers num_layers encoder_layers decoder_layers "
    "num_decoder_layers num_attention_heads n_head n_heads num_heads num_key_value_heads "
    "encoder_attention_heads decoder_attention_heads num_experts_per_tok",
    1: "n_group topk_group first_k_dense_replace pad_token_id bos_token_id eos_token_id "
    "decoder_start_token_id",
    0: "num_kv_shared_layers",
}
SIZE_OF = {key: size for size, keys in SIZES.items() for key in keys.split()}
KINDS = [
    (transformers.AutoModelForMaskedLM, modeling_auto.MODEL_FOR_MASKED_LM_MAPPING_NAMES),
    (transformers.AutoModelForCausalLM, modeling_auto.MODEL_FOR_CAUSAL_LM_MAPPING_NAMES),
    (
        transformers.AutoModelForSeq2SeqLM,
        modeling_auto.MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING_NAMES,
    ),
]
LOADER_OF = {name: loader for loader, names in KINDS for name in names}


class Failure(Exception):
    """The converted model is not the one that we decode."""


def shrink(settings: dict[str, Any]) -> dict[str, Any]:
    """Lists of one item for each layer are dropped, so that they follow from the new count."""
    layers = settings.get("num_hidden_layers")
    small: dict[str, Any] = {}
    for key, value in settings.items():
        if key == "per_layer_config":
            continue
        if key.endswith("_config") and isinstance(value, dict):
            small[key] = shrink(value)
        elif key in SIZE_OF and type(value) is int:
            small[key] = SIZE_OF[key]
        elif not (isinstance(value, list) and len(value) == layers):
            small[key] = value
    if "qk_rope_head_dim" in small and "head_dim" in small:
        small["head_dim"] = small["qk_rope_head_dim"]
    if "linear_attention" in (settings.get("layer_types") or ()):
        small["num_hidden_layers"] = 4  # The last has full attention, which a cache needs.
    return small


def make_model(name: str, folder: Path) -> None:
    usual = transformers.AutoConfig.for_model(name)
    config = type(usual).from_dict(shrink(usual.to_dict()))
    with torch.device("meta"):
        if LOADER_OF[name].from_config(config).num_parameters() > MOST_PARAMETERS:
            raise ValueError("it cannot be made small")
    torch.manual_seed(1)
    is_encoder = name in modeling_auto.MODEL_FOR_MASKED_LM_MAPPING_NAMES  # Those come in f32.
    dtype = torch.float32 if is_encoder else torch.bfloat16
    model = LOADER_OF[name].from_config(config, dtype=dtype)
    model.save_pretrained(folder, max_shard_size="50KB")


def load_and_run(name: str, folder: Path) -> tuple[Any, dict[str, Any]]:
    model, report = LOADER_OF[name].from_pretrained(folder, output_loading_info=True)
    if report["missing_keys"] or report["mismatched_keys"]:
        raise Failure(
            f"{sorted(report['missing_keys'] or report['mismatched_keys'])[0]} is missing"
        )
    tokens = torch.arange(2, 10)[None]
    more = {"decoder_input_ids": tokens} if model.config.is_encoder_decoder else {}
    torch.manual_seed(1)
    with torch.no_grad():
        return model(tokens, **more).logits, model.state_dict()


def convert(trueline: str, *words: Any) -> Any:
    command = [trueline, "convert", *words, "--any-model", "--json"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        raise Failure(done.stderr.strip())
    return json.loads(done.stdout)["tensors"]


def round_trip(trueline: str, name: str, folder: Path, *options: Any) -> list[str]:
    """Returns the names of the tensors that were quantized."""
    tensors = convert(trueline, folder / "model", folder / "small", *options)
    convert(trueline, folder / "small", folder / "plain", "--dequantize")
    logits, weights = load_and_run(name, folder / "small")
    expected_logits, expected_weights = load_and_run(name, folder / "plain")
    for key, expected in expected_weights.items():
        if key not in weights or not torch.equal(weights[key].to(expected.dtype), expected):
            raise Failure(f"{key} differs")
    if not torch.equal(logits, expected_logits):
        raise Failure("its logits differ")
    return [tensor["name"] for tensor in tensors if tensor["format"] in FORMATS]


def try_type(trueline: str, name: str, folder: Path) -> None:
    make_model(name, folder / "model")
    quantized = round_trip(trueline, name, folder, "--mx", "mxfp4")
    if not quantized:
        raise Failure("nothing is quantized")
    round_trip(trueline, name, folder, "--mx", "mxfp8_e4m3")
    formats = {tensor: FORMATS[i % 3] for i, tensor in enumerate(quantized) if i % 5}
    (folder / "recipe.json").write_text(json.dumps({"recipe": 1, "formats": formats}))
    round_trip(trueline, name, folder, "--recipe", folder / "recipe.json")


def passes(trueline: str, name: str) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        try:
            with contextlib.redirect_stderr(io.StringIO()):  # Its progress bars have no switch.
                try_type(trueline, name, Path(folder))
        except Exception as error:
            print(f"{name}: {type(error).__name__}: {str(error)[:150]!r}", file=sys.stderr)
            return False
    return True


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trueline", default=str(ROOT / "build/trueline"))
    parser.add_argument("types", nargs="*", help="these must pass")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    transformers.logging.set_verbosity(transformers.logging.CRITICAL)
    transformers.logging.disable_progress_bar()
    torch.set_num_threads(1)
    names = arguments.types or sorted(LOADER_OF)
    passed = [name for name in names if passes(arguments.trueline, name)]
    print(f"/* From ci/dev/try_model_types.py, with transformers {transformers.__version__}. */")
    print(", ".join(map(json.dumps, passed)))
    sys.exit(bool(arguments.types) and passed != names)


if __name__ == "__main__":
    main()
