"""What a block needs to write itself as Python. `export` puts the pieces together."""
