"""From a graph file to a checked plan: read, resolve, flatten, size and order."""
