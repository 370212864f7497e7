"""What a service would answer, worked out in this process by the same code."""
