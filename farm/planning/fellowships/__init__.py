"""Forms fellowships, repairs them and ends them."""
