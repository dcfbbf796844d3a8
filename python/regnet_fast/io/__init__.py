"""Input and output: the one gate for data, tables as people save them, saved results and exports.

The names in ``__init__.pyi`` load on first use, so that reading a table does not import anndata.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
