"""Studies: which candidates to fit, and what their scores prove."""
