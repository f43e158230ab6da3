"""The built-in components, one folder for each part of the brain."""
