"""A flow in a body: Gymnasium spaces, episodes and whole runs."""
