"""How jobs become tasks, reach workers and end."""
