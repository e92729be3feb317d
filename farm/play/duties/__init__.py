"""The standing duties, one to a module. `farm.play.owners` has their order."""
