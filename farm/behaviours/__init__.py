"""Loading and hosting behaviours, and the ones that are shipped."""
