import numpy as np

from rgbdlab.outputs import OUTLINE, cutout, overlay, to_map

PHOTO = np.full((9, 9, 3), (200, 100, 50), np.uint8)
SALIENCY = np.pad(np.full((5, 5), 255, np.uint8), 2)


def test_a_faint_map_stays_faint():
    assert to_map(np.float32([[0, 0.04]]), (1, 2)).tolist() == [[0, 10]]


def test_a_cutout_keeps_the_colours_under_its_alpha():
    picture = cutout(PHOTO, SALIENCY)
    assert picture[4, 4].tolist() == [200, 100, 50, 255]
    assert picture[0, 0].tolist() == [200, 100, 50, 0]


def test_an_overlay_dims_only_the_background():
    picture = overlay(PHOTO, SALIENCY)
    assert picture[4, 4].tolist() == [200, 100, 50]
    assert picture[0, 0].tolist() == [60, 30, 15]
    assert tuple(picture[2, 4]) == OUTLINE
