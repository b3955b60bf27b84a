"""Writes the files of the quantizing guide's first step, for a model that needs no download."""

import torch
from safetensors.torch import save_file

WORDS, WIDTH = 512, 64


class Logits(torch.nn.Module):
    def __init__(self):
        super().__init__()
        layers = {"wte": torch.nn.Embedding(WORDS, WIDTH), "mlp": torch.nn.Linear(WIDTH, WIDTH)}
        self.model = torch.nn.ModuleDict({"transformer": torch.nn.ModuleDict(layers)})

    def forward(self, input_ids):
        layers = self.model.transformer
        return layers.mlp(layers.wte(input_ids)) @ layers.wte.weight.T


torch.manual_seed(1)
ids = torch.randint(WORDS, (4, 128))
save_file({"input_ids": ids}, "batch.safetensors")
with torch.no_grad():
    torch.export.save(torch.export.export(Logits(), (ids,)), "distilgpt2.pt2")
