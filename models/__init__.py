"""What is trained: specs, data, plans, the engine and studies."""
