"""Everything that needs Keras or TensorFlow."""

import os

# Both libraries read these as they are imported.
os.environ["KERAS_BACKEND"] = "tensorflow"
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
