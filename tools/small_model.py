"""Downloads a small chat model and converts it to GGUF, so that llama-server can stand behind `make test-live`.

docs/development.md has the steps.
"""

import json
from pathlib import Path
from typing import Annotated, Any

import gguf
import ml_dtypes  # noqa: F401  (teaches numpy the weights' type, bfloat16)
import numpy as np
import typer
from huggingface_hub import snapshot_download
from numpy.typing import NDArray
from safetensors.numpy import load_file


def convert(
    out: Annotated[Path, typer.Argument(help="The GGUF file to write.")],
    model: Annotated[str, typer.Option(help="A model of the SmolLM2 family.")] = "HuggingFaceTB/SmolLM2-135M-Instruct",
) -> None:
    folder = Path(snapshot_download(model, allow_patterns=["*.json", "*.safetensors"]))
    config = json.loads((folder / "config.json").read_bytes())
    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    if config["model_type"] != "llama" or config.get("rope_scaling") or tokenizer["decoder"]["type"] != "ByteLevel":
        raise typer.BadParameter(f"{model} is not built like SmolLM2: use llama.cpp's own converter")

    out.parent.mkdir(parents=True, exist_ok=True)
    writer = gguf.GGUFWriter(out, "llama")
    writer.add_name(model)
    add_shape(writer, config)
    add_vocabulary(writer, tokenizer)
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer)
    add_weights(writer, config, folder)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    print(f"Wrote {out}")


def add_shape(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def add_vocabulary(writer: gguf.GGUFWriter, tokenizer: dict[str, Any]) -> None:
    special = {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
    ids = tokenizer["model"]["vocab"] | special
    tokens = sorted(ids, key=ids.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens])


def add_weights(writer: gguf.GGUFWriter, config: dict[str, Any], folder: Path) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    for shard in sorted(folder.glob("*.safetensors")):
        for name, weights in load_file(shard).items():
            if count := heads.get(name.split(".")[-2]):
                weights = interleave_halves(weights, count)
            precision = np.float16 if weights.ndim == 2 else np.float32
            writer.add_tensor(str(names.get_name(name, try_suffixes=(".weight",))), weights.astype(precision))


def interleave_halves(weights: NDArray[Any], heads: int) -> NDArray[Any]:
    """Transformers rotates the two halves of each head against each other; llama.cpp rotates neighbours."""
    return weights.reshape(heads, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)


if __name__ == "__main__":
    typer.run(convert)
