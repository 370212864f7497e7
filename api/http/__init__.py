"""What every request passes through: access, bodies, errors and logging."""
