"""Small adapters between ports."""
