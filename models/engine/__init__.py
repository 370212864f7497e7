"""Everything that needs Keras or TensorFlow."""
