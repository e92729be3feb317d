"""What each character and fellowship did in a stretch of time, worked out from history."""
