"""Predicting from raw rows, files and pictures with an exported model, without TensorFlow."""
