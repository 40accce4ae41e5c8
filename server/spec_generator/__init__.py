"""Detection scenarios. Generators build situations; the engine says what is wrong with them."""
