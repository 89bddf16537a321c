"""Values that, like PyTensor's symbols, allow only arithmetic and the functions of ``xp``."""

import operator
from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any

from groupmodels.families import NUMPY, Namespace


def _lift(function: Callable[..., Any], *, swap: bool = False) -> Callable[..., Any]:
    def lifted(*arguments: Any) -> Any:
        values = [x.value if isinstance(x, Opaque) else x for x in arguments]
        return Opaque(function(*(values[::-1] if swap else values)))

    return lifted


@dataclass(frozen=True, eq=False)
class Opaque:
    """An array that NumPy cannot see into, and that Python cannot branch on."""

    value: Any

    __array_ufunc__ = None
    __add__ = __radd__ = _lift(operator.add)
    __mul__ = __rmul__ = _lift(operator.mul)
    __sub__, __rsub__ = _lift(operator.sub), _lift(operator.sub, swap=True)
    __truediv__, __rtruediv__ = _lift(operator.truediv), _lift(operator.truediv, swap=True)
    __pow__, __rpow__ = _lift(operator.pow), _lift(operator.pow, swap=True)
    __neg__, __abs__ = _lift(operator.neg), _lift(operator.abs)
    __lt__, __le__ = _lift(operator.lt), _lift(operator.le)
    __gt__, __ge__ = _lift(operator.gt), _lift(operator.ge)
    __and__, __or__, __invert__ = _lift(operator.and_), _lift(operator.or_), _lift(operator.invert)

    def __bool__(self) -> bool:
        raise TypeError("a symbol has no truth value; use xp.where")

    def __array__(self, *arguments: Any, **options: Any) -> Any:
        raise TypeError("a symbol is no NumPy array")


OPAQUE = Namespace(*(_lift(getattr(NUMPY, field.name)) for field in fields(Namespace)))
