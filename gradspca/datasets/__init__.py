"""Example data, a simulator, and loaders for two studies of schizophrenia."""

import lazy_loader

from gradspca._importing import importing

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__getattr__ = importing()(__getattr__)
