"""Store the feature maps that the chapters show from laptop runs.

Those runs take too long to repeat in every build. From the top of the
checkout, with the laptop set in DIR:

    train="rgbdlab train --profile laptop --data DIR --no-test"
    $train dtminet --set side=224 --set steps=480 --out runs/dtminet
    $train diffrgbd --out runs/full
    $train diffrgbd --variant mdam --out runs/mdam
    python book/features/make.py runs/dtminet runs/full runs/mdam
"""

import sys
from pathlib import Path

import numpy as np
import torch

from rgbdlab import checkpoint
from rgbdlab.data.scenes import scene
from rgbdlab.viz.examples import as_batch, photograph
from rgbdlab.viz.features import capture, strength

PAIRS = [
    photograph("motorcycle"),
    photograph("astronaut"),
    scene(6, 256)[1:3],
]


def dtminet(run):
    network = checkpoint.load(run)
    layer = network.encoder.cmi["3"].cross_r
    names = [f"rgb.afe.{i}.spatial" for i in range(5)]
    names += ["cmi.3.cross_r.q", "cmi.3.cross_r.k"]
    names += ["fuse.3.gate", "fuse.4.gate"]
    with capture(network.encoder, *names) as seen:
        maps = network.logits(*as_batch(network.config.side, *PAIRS))
    *afe, q, k, gate_4, gate_5 = (seen[n][0].output for n in names)
    q, k = (
        x.unflatten(2, (layer.heads, -1)).transpose(1, 2)
        for x in (q, k)
    )
    saliency, edges = ((255 * z[:, 0].sigmoid()).byte() for z in maps)
    return {
        f"afe_{i}": s[:, 0].sigmoid() for i, s in enumerate(afe, 1)
    } | {
        "attention": (q @ k.mT / q.shape[-1] ** 0.5).softmax(-1),
        "gate": torch.stack([gate_4, gate_5]).mean(-1),
        "gate_values": torch.stack([gate_4, gate_5]).flatten(1)[
            :, ::37
        ],
        "saliency": saliency,
        "edges": edges,
    }


def x_ct(run):
    """(image, step, H, W): what the decoder is given."""
    network = checkpoint.load(run)
    with capture(network, "decoder") as seen:
        network.predict(*as_batch(network.config.side, *PAIRS))
    steps = [strength(call.inputs[0]) for call in seen["decoder"]]
    return torch.stack(steps, 1)


def save(name, tensors):
    arrays = {
        key: (t.half() if t.is_floating_point() else t).numpy()
        for key, t in tensors.items()
    }
    np.savez_compressed(Path(__file__).with_name(name), **arrays)


with torch.no_grad():
    save("dtminet.npz", dtminet(sys.argv[1]))
    full, mdam = map(x_ct, sys.argv[2:])
    save("modulation.npz", {"full": full, "mdam": mdam})
