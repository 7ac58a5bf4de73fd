"""A model's last layer in float32. Logits in bfloat16 would move a share in steps of about 0.03."""

import torch
from torch import Tensor, nn


class Float32Projection(nn.Module):
    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self.weight = layer.weight.detach().float()
        self.bias = None if layer.bias is None else layer.bias.detach().float()
        # The default kernel rearranges the whole matrix on every call, which takes as long as the
        # product itself does for a batch of replies. oneDNN's can do that once.
        self._prepared = self.weight.is_cpu and _has_onednn()
        if self._prepared:
            self.weight = torch.ops.mkldnn._reorder_linear_weight(self.weight, 64)

    def forward(self, hidden: Tensor) -> Tensor:
        hidden = hidden.float()
        if not self._prepared:
            return nn.functional.linear(hidden, self.weight, self.bias)
        if not hidden.numel():
            return hidden.new_empty(*hidden.shape[:-1], self.weight.shape[0])
        logits: Tensor = torch.ops.mkldnn._linear_pointwise(
            hidden, self.weight, self.bias, "none", [], ""
        )
        return logits


def _has_onednn() -> bool:
    on_x86 = torch.backends.cpu.get_cpu_capability().startswith("AVX")
    return on_x86 and hasattr(torch.ops.mkldnn, "_linear_pointwise")
