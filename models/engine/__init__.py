"""Everything that needs Keras or TensorFlow."""

import os
import platform

# Both libraries read these as they are imported.
os.environ["KERAS_BACKEND"] = "tensorflow"
# TensorFlow leaves oneDNN off on many x86 processors, where it halves the time of a convolution.
if platform.machine() in ("x86_64", "AMD64"):
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
