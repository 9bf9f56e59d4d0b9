import cv2
import numpy as np
import pytest
import torch

from rgbdlab.config import configure
from rgbdlab.data.batches import Batches
from rgbdlab.data.damage import damage
from rgbdlab.data.samples import Sample
from rgbdlab.data.splits import Item, scene_set

CONFIG = configure("diffrgbd", side=64, batch_size=4)


@pytest.mark.parametrize("augment", ["none", "flip", "release"])
def test_photograph_depth_and_mask_stay_aligned(augment):
    mask = np.zeros((120, 160), np.uint8)
    mask[30:70, 40:70] = mask[55:70, 40:100] = 255  # no symmetry
    depth = mask[::2, ::2] / np.float32(255)  # smaller, as in NLPR
    sample = Sample("L", np.dstack([mask] * 3), depth, mask)
    config = CONFIG.replace(augment=augment)
    batches = Batches([Item("L", "", lambda: sample)], config)
    seen = set()
    for step in range(25):
        batch = batches[step]
        for rgb, d, m in zip(
            batch["rgb"], batch["depth"], batch["mask"]
        ):
            seen.add(m.numpy().tobytes())
            for other in rgb[0] > (rgb.min() + rgb.max()) / 2, d > 0.5:
                both, either = other & (m > 0.5), other | (m > 0.5)
                assert both.sum() >= 0.85 * either.sum()
            assert (d - m).abs().mean() < 0.005
    assert (
        min(len(seen), 50)
        == {"none": 1, "flip": 2, "release": 50}[augment]
    )


def test_sensor_faults_spoil_depth_alone():
    mask = np.zeros((64, 64), np.uint8)
    mask[15:45, 20:35] = mask[35:45, 20:55] = 255
    sample = Sample(
        "L", np.dstack([mask] * 3), mask / np.float32(255), mask
    )
    config = CONFIG.replace(augment="sensor", side=64, batch_size=60)
    batch = Batches([Item("L", "", lambda: sample)], config)[0]
    rgb, depth = (
        torch.stack(
            [
                torch.stack([x[0], m[0]]).flatten(1).corrcoef()[0, 1]
                for x, m in zip(batch[key], batch["mask"])
            ]
        )
        for key in ("rgb", "depth")
    )
    assert rgb.min() > 0.98
    assert 0.8 < depth.abs().median() < 0.99
    assert 8 < (depth < 0).sum() < 30  # inverted


@pytest.mark.parametrize(
    "size, emptied", [(20, range(15, 35)), (64, [0])]
)
def test_an_emptied_example_loses_its_object_too(size, emptied):
    mask = np.zeros((64, 64), np.uint8)
    mask[:size, :size] = 255
    sample = Sample(
        "", np.dstack([mask] * 3), mask / np.float32(255), mask
    )
    config = CONFIG.replace(empty=0.5, side=64, batch_size=50)
    batch = Batches([Item("", "", lambda: sample)], config)[0]
    masks, rgb = (batch[k].amax((1, 2, 3)) for k in ("mask", "rgb"))
    assert torch.equal(masks, rgb) and (masks == 0).sum() in emptied


def test_a_batch_depends_on_the_seed_and_step_alone():
    items = scene_set(0, 10, 64)
    config = CONFIG.replace(augment="release")
    batch = Batches(items, config)[3]
    state = torch.manual_seed(5).get_state()
    undamaged = Batches(items, config.replace(damage=False))[3]
    assert torch.equal(torch.get_rng_state(), state)
    assert torch.equal(undamaged["rgb"], batch["rgb"])
    assert torch.equal(undamaged["damaged"], batch["mask"])
    assert not torch.equal(batch["damaged"], batch["mask"])
    reseeded = Batches(items, config.replace(seed=1))[3]
    assert not torch.equal(reseeded["rgb"], batch["rgb"])
    share = Batches(items, config, rank=1, ranks=2)[3]
    assert torch.equal(share["rgb"], batch["rgb"][1::2])


def test_an_epoch_shows_each_image_once():
    batches = Batches(
        scene_set(0, 12, 64), CONFIG.replace(augment="none")
    )
    sums = [x.sum().item() for n in range(6) for x in batches[n]["rgb"]]
    assert len(set(sums[:12])) == 12
    assert sorted(sums[:12]) == sorted(sums[12:])
    assert sums[:12] != sums[12:]


def test_spawned_workers_give_the_same_batches():
    batches = Batches(scene_set(0, 6, 64), CONFIG.replace(steps=1))
    (batch,) = torch.utils.data.DataLoader(
        batches, None, num_workers=1, multiprocessing_context="spawn"
    )
    assert torch.equal(batch["damaged"], batches[0]["damaged"])


def test_damage_is_as_heavy_as_the_release_s():
    mask = np.zeros((300, 400), np.uint8)
    cv2.ellipse(mask, (200, 150), (87, 80), 0, 0, 360, 1, -1)
    damaged = [
        damage(mask, np.random.default_rng(n)) for n in range(80)
    ]
    ious = [(d & mask).sum() / (d | mask).sum() for d in damaged]
    measured = np.percentile(ious, [5, 50, 95])
    assert measured == pytest.approx([0.79, 0.88, 0.95], abs=0.035)


@pytest.mark.parametrize("side", [0, 1, 64])
def test_damage_takes_any_mask(side):
    mask = np.zeros((64, 64), np.uint8)
    mask[:side, :side] = 255
    damaged = damage(mask, np.random.default_rng(0))
    assert abs(damaged.mean() - mask.mean() / 255) < 0.3
