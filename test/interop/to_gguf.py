"""Writes a Llama-shaped model from the Hugging Face hub as a GGUF file: to_gguf.py MODEL OUT."""

import json
import sys
from pathlib import Path

import gguf
import numpy as np
from huggingface_hub import hf_hub_download
from safetensors import deserialize

name, out = sys.argv[1:]


def read(file):
    return Path(hf_hub_download(name, file)).read_bytes()


config = json.loads(read("config.json"))
heads, shared_heads = config["num_attention_heads"], config["num_key_value_heads"]
writer = gguf.GGUFWriter(out, "llama")
writer.add_context_length(config["max_position_embeddings"])
writer.add_embedding_length(config["hidden_size"])
writer.add_block_count(config["num_hidden_layers"])
writer.add_feed_forward_length(config["intermediate_size"])
writer.add_head_count(heads)
writer.add_head_count_kv(shared_heads)
writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
writer.add_rope_freq_base(config["rope_theta"])

tokenizer = json.loads(read("tokenizer.json"))
tokens = sorted(tokenizer["model"]["vocab"], key=tokenizer["model"]["vocab"].get)
special = {token["content"] for token in tokenizer["added_tokens"]}
merges = tokenizer["model"]["merges"]
writer.add_tokenizer_model("gpt2")
writer.add_tokenizer_pre("smollm")
writer.add_token_list(tokens)
writer.add_token_types(
    [gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens]
)
writer.add_token_merges([pair if isinstance(pair, str) else " ".join(pair) for pair in merges])
writer.add_bos_token_id(config["bos_token_id"])
writer.add_eos_token_id(config["eos_token_id"])
writer.add_chat_template(json.loads(read("tokenizer_config.json"))["chat_template"])

names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
for key, tensor in deserialize(read("model.safetensors")):
    # A bfloat16 is the upper half of a float32.
    halves = np.frombuffer(tensor["data"], np.uint16).astype(np.uint32)
    values = (halves << 16).view(np.float32).reshape(tensor["shape"])
    count = heads if "q_proj" in key else shared_heads if "k_proj" in key else 0
    if count:
        # llama.cpp rotates neighbouring pairs, where the hub's layout pairs the two halves.
        values = values.reshape(count, 2, -1, values.shape[1]).swapaxes(1, 2).reshape(values.shape)
    stored = values.astype(np.float16) if values.ndim == 2 else values
    writer.add_tensor(names.get_name(key, try_suffixes=(".weight",)), stored)

writer.write_header_to_file()
writer.write_kv_data_to_file()
writer.write_tensors_to_file()
writer.close()
