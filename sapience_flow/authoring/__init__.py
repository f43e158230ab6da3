"""What a component is written with: ports, state, parameters and steps."""
