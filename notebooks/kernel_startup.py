"""Run in each Python kernel under test, to quiet what depends on the machine's speed."""

import logging
import warnings

logging.getLogger("gradspca").setLevel(logging.ERROR)
# joblib replaces a worker that it happens to catch with much memory, and loses no work.
warnings.filterwarnings("ignore", "A worker stopped while some jobs")
