"""`python -m parallelgp.run`, the same as `parallelgp train`."""

import sys

from parallelgp.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["train", *sys.argv[1:]]))
