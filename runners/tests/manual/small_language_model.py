"""Writes the files of the quantizing guide's first step, for a model that needs no download."""

import torch
from safetensors.torch import save_file
from transformers import LlamaConfig, LlamaForCausalLM

torch.manual_seed(1)
sizes = {"vocab_size": 256, "hidden_size": 64, "intermediate_size": 128, "num_attention_heads": 2}
config = LlamaConfig(num_hidden_layers=2, initializer_range=0.1, tie_word_embeddings=True, **sizes)
model = LlamaForCausalLM(config).eval()
model.model.layers[1].mlp.down_proj.weight.data *= 4  # This layer is to do the most damage.
model.to(torch.bfloat16).save_pretrained("model")
model.float()


class Logits(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.model = model

    def forward(self, input_ids):
        return self.model(input_ids, use_cache=False).logits


for name in ("other", "batch"):
    ids = torch.randint(config.vocab_size, (4, 32))
    save_file({"input_ids": ids}, f"{name}.safetensors")
with torch.no_grad():
    torch.export.save(torch.export.export(Logits(), (ids,)), "model.pt2")
