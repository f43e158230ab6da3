"""From raw sensors to readings that the belief network can learn."""
