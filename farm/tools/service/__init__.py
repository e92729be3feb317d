"""Has the operating system start a farm, and start it again after a failure."""
