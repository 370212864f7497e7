// Every page loads this. Each module acts only where it finds its own elements.

import "./actions.js";
import "./live.js";
import "./predict.js";
import "./spec.js";
import "./upload.js";
