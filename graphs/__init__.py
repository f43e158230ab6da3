"""The bundled graphs: architectures and their variants."""
