"""Real `farm run` processes are killed at seeded moments, and what each leaves behind is judged."""
