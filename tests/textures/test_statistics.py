import numpy as np
import pytest
from skimage import data
from skimage.feature import graycomatrix, graycoprops

from parallelgp.textures.counting import count_pairs_compiled
from parallelgp.textures.statistics import NAMES, features_of, mean_contrast


def oracle(image):
    """scikit-image turns clockwise, as its rows run downwards."""
    matrices = graycomatrix(image // 16, [1], -np.radians([0, 45, 90, 135]), 16, True, True)
    gaps = abs(np.subtract.outer(np.arange(16), np.arange(16)))
    by_direction = [
        np.sqrt(graycoprops(matrices, "contrast")[0]) / 15,
        graycoprops(matrices, "ASM")[0],
        graycoprops(matrices, "entropy")[0] / np.log(2) / 8,
        (matrices[:, :, 0] / (1 + gaps[..., None])).sum(axis=(0, 1)),
        (graycoprops(matrices, "correlation")[0] + 1) / 2,
    ]
    return [image.mean() / 255, image.std() / 127.5, *np.transpose(by_direction).ravel()]


@pytest.mark.parametrize("shape", [(2, 2), (9, 31), (32, 32), (300, 257)])
def test_features_agree_with_scikit_image_in_any_batch(shape):
    crop = slice(shape[0]), slice(shape[1])
    noise = np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8)
    flat = [np.full(shape, grey, np.uint8) for grey in (0, 77, 255)]
    images = np.stack([data.brick()[crop], data.grass()[crop], noise, *flat])
    features = features_of(images)
    assert features.shape == (6, 22)
    np.testing.assert_allclose(features, [*map(oracle, images)], atol=1e-10)
    assert features.tolist() == [features_of(image[None])[0].tolist() for image in images]
    assert features.tolist() == features_of(images, count_pairs_compiled).tolist()


def test_a_checkerboard_has_contrast_225_along_the_axes_and_0_on_the_diagonals():
    board = (np.indices((1, 64, 64)).sum(axis=0) % 2 * 255).astype(np.uint8)
    (features,) = features_of(board)
    contrasts = [(15 * features[NAMES.index(f"contrast_{a}")]) ** 2 for a in (0, 45, 90, 135)]
    assert contrasts == [225, 0, 225, 0]
    assert mean_contrast(features) == 112.5
