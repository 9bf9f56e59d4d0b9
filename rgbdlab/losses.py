"""The two papers' losses. Logits and masks are (B, 1, H, W)."""

import torch
import torch.nn.functional as F
from torch import Tensor


def boundary_weights(mask: Tensor) -> Tensor:
    """w = 1 + 5 |31×31 mean - mask|: 1 far from an outline, up to 6."""
    rows = F.avg_pool2d(mask, (31, 1), 1, (15, 0))
    box = F.avg_pool2d(rows, (1, 31), 1, (0, 15))
    return 1 + 5 * (box - mask).abs()


def structure_loss(logits: Tensor, mask: Tensor) -> Tensor:
    """Weighted BCE plus weighted IoU (DiffRGBD Eq. 17)."""
    logits, w = logits.float(), boundary_weights(mask)

    def total(x: Tensor) -> Tensor:
        return (w * x).sum((1, 2, 3))

    bce = F.binary_cross_entropy_with_logits(
        logits, mask, reduction="none"
    )
    p = logits.sigmoid()
    overlap, union = total(p * mask), total(p + mask - p * mask)
    iou = 1 - (overlap + 1) / (union + 1)
    return (total(bce) / w.sum((1, 2, 3)) + iou).mean()


def edge_labels(mask: Tensor) -> Tensor:
    """A band two pixels wide, one on each side of the outline."""
    dy, dx = torch.gradient((mask > 128 / 255).float(), dim=(2, 3))
    return ((dy != 0) | (dx != 0)).float()


def saliency_edge_loss(
    saliency: Tensor, edge: Tensor | None, mask: Tensor
) -> Tensor:
    """BCE on the mask plus BCE on its edges (DTMINet Eqs. 20-22).

    The paper prints prediction and label the wrong way round.
    """
    bce = F.binary_cross_entropy_with_logits
    loss = bce(saliency.float(), mask)
    if edge is not None:
        loss = loss + bce(edge.float(), edge_labels(mask))
    return loss
