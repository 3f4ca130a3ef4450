"""What every folder may use: arrays, checks, files, progress and saved state."""
