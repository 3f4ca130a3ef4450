"""Self-checks and computed prose. They need only NumPy, which a browser can run."""
