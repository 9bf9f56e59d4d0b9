"""Run an ``rgbdlab`` command in bfloat16 on a CPU that lacks it.

Hardware with bfloat16 multiplies rounded inputs, adds up in float32 and
rounds the sum. Widening the inputs for a float32 kernel does the same
arithmetic, many times faster than torch's own fallback. So a row can be
trained here at the precision that its control had elsewhere.
"""

from unittest.mock import patch

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_map_only

from rgbdlab import cli, hardware

aten = torch.ops.aten
PRODUCTS = {
    aten.mm,
    aten.addmm,
    aten.bmm,
    aten.baddbmm,
    aten.convolution,
    aten.convolution_backward,
    # Not quite the same: its own kernel rounds the attention weights.
    aten._scaled_dot_product_flash_attention_for_cpu_backward,
}


class Widened(TorchDispatchMode):
    """Sends bfloat16 products through the float32 kernels."""

    used = False

    def __torch_dispatch__(self, op, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        product = op.overloadpacket in PRODUCTS
        if not product or args[0].dtype != torch.bfloat16:
            return op(*args, **kwargs)
        self.used = True
        wide = [a.float() if torch.is_tensor(a) else a for a in args]
        result = op(*wide, **kwargs)
        return tree_map_only(
            torch.Tensor, torch.Tensor.bfloat16, result
        )


if __name__ == "__main__":
    cpu, mode = hardware.describe(torch.device("cpu")), Widened()
    with (
        patch.multiple(
            hardware,
            resolve_precision=lambda precision, _: (
                "bfloat16" if precision == "auto" else precision
            ),
            describe=lambda _: cpu + ", bfloat16 emulated" * mode.used,
        ),
        mode,
    ):
        cli.main()
