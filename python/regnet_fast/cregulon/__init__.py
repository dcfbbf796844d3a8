"""cRegulon: modules of TFs that work together, and the groups of cells that use them.

The names in ``__init__.pyi`` load on first use, so that opening a saved result does not import anndata.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
