"""matmul and cholesky, and their benchmarks, on a GPU. Exits with 77 where there is none."""

import linalg
from support import main_on_gpu


class Gpu(linalg.LinalgTest):
    DEVICES = ["cuda:0", "cuda:0x2", "cuda:0+host:1", "cuda:0/4"]

    def test_large_tiles(self) -> None:
        self.product((2100, 1500, 1300), "cuda:0")
        self.factor(2500, "cuda:0", "--tile", 1100)

    def test_tiles_around_the_sizes_of_the_solve(self) -> None:
        """Its kernel has patches of 8 columns, blocks of 64 rows, panels of 128 and leaves of 512."""
        for side in (63, 128, 129, 512, 519):
            self.factor(2 * side + 65, "cuda:0", "--tile", side)

    def test_the_benchmarks(self) -> None:
        rows, _ = self.bench("matmul", "--size", 1100, "--tile", "256,512", "--devices", "cuda:0")
        self.assertEqual([impl for _, impl in rows], ["heddle", "resident", "cublasxt"])
        rows, notes = self.bench("cholesky", "--size", 1100, "--tile", 128, "--case", "16384,16384-half",
                                 "--devices", "cuda:0")
        optional = [] if "without CUDASTF" in notes else ["cudastf"]
        self.assertEqual([impl for _, impl in rows], ["heddle", *optional, "cusolver", "heddle"])


if __name__ == "__main__":
    main_on_gpu()
