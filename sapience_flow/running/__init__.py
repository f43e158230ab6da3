"""From a checked plan to a running flow: memory, schedule and devices."""
