"""From cells to what the methods read: sums, components, neighbours, metacells, markers and imputation."""

from .components import components as components
from .components import scale_cells as scale_cells
from .magic import magic as magic
from .markers import markers as markers
from .markers import profile_markers as profile_markers
from .metacells import Metacells as Metacells
from .metacells import metacells as metacells
from .neighbors import neighbors as neighbors
from .pseudobulk import indicator as indicator
from .pseudobulk import pseudobulk as pseudobulk
from .pseudobulk import sum_cells as sum_cells
