"""Sparse PCA for gene expression, with a certificate of how near it is to the optimum."""

import lazy_loader

from gradspca._importing import importing
from gradspca._moved import keep_pickles_opening

__version__ = "0.3.0"

# The public names are in __init__.pyi. Each is imported on first use, since scikit-learn and
# matplotlib take longer to load than most fits take.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__getattr__ = importing()(__getattr__)

keep_pickles_opening()
