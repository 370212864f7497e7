"""From a stored dataset to split, encoded rows and the statistics that scale them."""
