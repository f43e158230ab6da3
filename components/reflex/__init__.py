"""Reflexes, and the hand-over from them to voluntary control."""
