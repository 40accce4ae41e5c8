"""The contract engine: load, validate, compare and replay. It knows nothing of rewards."""
