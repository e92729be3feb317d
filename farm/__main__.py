"""`python -m farm` is the same as `farm`."""

from farm.cli.entry import main

main()
