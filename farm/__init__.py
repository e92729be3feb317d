"""acfarm: headless Asheron's Call characters, kept online and in fellowships."""
