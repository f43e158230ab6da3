"""Motor output: from choices to commands for the body."""
