"""Sequential Memory: what comes next."""
