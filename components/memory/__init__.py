"""Working Memory: gated cells that hold beliefs."""
