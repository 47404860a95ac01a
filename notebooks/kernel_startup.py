"""Run in each Python kernel under test. Whether a fit is called slow depends on the machine."""

import logging

logging.getLogger("gradspca").setLevel(logging.ERROR)
