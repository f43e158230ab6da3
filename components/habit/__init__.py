"""The Parallel Decision Memory: decisions that have become habits."""
