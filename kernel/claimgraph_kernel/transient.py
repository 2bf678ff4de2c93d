"""For values that every write makes, some by the thousand, and that no caller is handed.

They are frozen to the type checker alone. To freeze one at run time makes it five times as dear.
"""

from functools import partial
from typing import TYPE_CHECKING

import attrs

if TYPE_CHECKING:
    from attrs import frozen as transient
else:
    transient = partial(attrs.define, unsafe_hash=True, on_setattr=attrs.setters.NO_OP)

__all__ = ["transient"]
