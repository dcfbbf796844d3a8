from .display import plot as plot
from .display import table as table
from .runner import Row as Row
from .runner import case_names as case_names
from .runner import run as run
