"""Curiosity: an internal reward, from how the belief network is doing."""
