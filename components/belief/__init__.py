"""The Sensorimotor Belief Network: from readings to a sparse belief."""
