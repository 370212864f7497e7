"""From a spec and a dataset to a checked plan, without TensorFlow."""
