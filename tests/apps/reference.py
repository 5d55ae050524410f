"""The filters as docs/image.md defines them, in NumPy, and the test that holds a backend to them."""

import numpy as np

from samples import noise, png
from support import CommandTest

FILTERS = ["gray", "blur", "sobel", "threshold", "invert"]
CHAINS = ["none", "gray,blur,sobel,threshold,invert", "invert,sobel,blur,blur,invert,gray,sobel"]
# Height and width: single rows and columns, and each side of the vector and block widths.
SIZES = [(1, 1), (1, 2), (2, 1), (1, 301), (301, 1), (2, 2), (3, 3), (5, 12), (4, 64), (5, 65), (7, 33), (131, 257)]


def correlate(image: np.ndarray, weights: np.ndarray) -> np.ndarray:
    padded = np.pad(image, ((1, 1), (1, 1), (0, 0)), mode="edge")
    height, width, _ = image.shape
    return sum(weights[y, x] * padded[y:y + height, x:x + width] for y in range(3) for x in range(3))


def apply(stages: str, pixels: np.ndarray) -> np.ndarray:
    image = pixels.astype(np.int64)
    slope = np.outer([1, 2, 1], [-1, 0, 1])
    for stage in [] if stages == "none" else stages.split(","):
        if stage in ("gray", "threshold"):
            luma = (image @ [77, 150, 29] + 128) // 256
            image = np.dstack([luma if stage == "gray" else 255 * (luma >= 128)] * 3)
        elif stage == "blur":
            image = (correlate(image, np.outer([1, 2, 1], [1, 2, 1])) + 8) // 16
        elif stage == "sobel":
            image = np.minimum(abs(correlate(image, slope)) + abs(correlate(image, slope.T)), 255)
        else:
            assert stage == "invert"
            image = 255 - image
    return image


class FilterTest(CommandTest):
    def add_pictures(self, sizes: list[tuple[int, int]]) -> dict[str, np.ndarray]:
        pictures = {f"noise {height}x{width}": noise(height, width) for height, width in sizes}
        pictures["faint"] = 120 + noise(40, 50, limit=16)  # sobel does not saturate, and threshold is close
        pictures["extremes"] = 255 * noise(40, 50, limit=2)
        self.add({f"{stem}.png": png(pixels) for stem, pixels in pictures.items()})
        return pictures

    def assert_filtered(self, pictures: dict[str, np.ndarray], stages: str) -> None:
        for stem, pixels in pictures.items():
            self.assert_output(stem, apply(stages, pixels))

    def take_outputs(self) -> dict[str, bytes]:
        files = {name: (self.outputs / name).read_bytes() for name in self.written()}
        for name in files:
            (self.outputs / name).unlink()
        return files
