"""Files: checkpoints, run folders and recorded data."""
