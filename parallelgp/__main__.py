import sys

from parallelgp.cli.main import main

sys.exit(main())
