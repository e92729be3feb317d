"""`python -m farm` is the same as `farm`."""

from farm.cli.main import main

main()
