"""What is in the world, where it is, who sees it and how it is shown."""
