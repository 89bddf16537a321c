"""A model is a family and a group; here names are resolved to both."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod
from typing import Any

from numpy.typing import ArrayLike

from groupmodels import plugins
from groupmodels.families import Family
from groupmodels.groups import General, Group, Kronecker
from groupmodels.numerics.linalg import Array

type ModelLike = GroupModel | Family | str
type GroupLike = Group | str | Sequence[Group | str] | None


@dataclass(frozen=True)
class GroupModel:
    """The laws of a family whose precision matrix is g* g for some g in a group.

    Examples
    --------
    >>> import numpy as np
    >>> import groupmodels as gm
    >>> model = gm.GroupModel("laplace", gm.groups.Diagonal(2))
    >>> model.action(np.diag([2.0, 3.0]), [[1.0, 1.0]])
    array([[2., 3.]])
    """

    family: Family
    group: Group

    def __init__(self, family: Family | str, group: Group) -> None:
        family = plugins.lookup("families", family)() if isinstance(family, str) else family
        if not isinstance(family, Family) or not isinstance(group, Group):
            raise TypeError(f"A GroupModel needs a Family and a Group, got {family!r}, {group!r}.")
        object.__setattr__(self, "family", family)
        object.__setattr__(self, "group", group)

    def __str__(self) -> str:
        return f"{self.family.name} under {self.group}"

    def action(self, g: Any, data: ArrayLike) -> Array:
        """Apply a group element to each observation."""
        return self.group.action(g, data)

    def representation(self, g: Any) -> Array:
        """The matrix by which a group element acts on a raveled observation."""
        return self.group.representation(g)


def matrix_model(family: Family | str, shape: tuple[int, ...]) -> GroupModel:
    """The family under the left-right action X -> A X B', for a named model of matrices."""
    if len(shape) != 2:
        raise ValueError(
            "A matrix model expects data of shape (samples, rows, columns), but one observation "
            f"has shape {shape}. Reshape the data, or use a vector model such as 'laplace'."
        )
    return GroupModel(family, Kronecker(*map(General, shape)))


def resolve_model(model: ModelLike, shape: tuple[int, ...], group: GroupLike = None) -> GroupModel:
    """The model that the ``model`` and ``group`` arguments mean, for observations of a shape."""
    if isinstance(model, GroupModel):
        if group is not None:
            raise ValueError(
                "group= is ambiguous beside a GroupModel, which has its own group. Write either "
                "model=GroupModel(family, group), or model='laplace', group=group."
            )
        return GroupModel(model.family, resolve_group(model.group, shape))
    if isinstance(model, str) and model in plugins.names("models"):
        named: GroupModel = plugins.lookup("models", model)(shape)
        return named if group is None else GroupModel(named.family, resolve_group(group, shape))
    if isinstance(model, str) and model not in plugins.names("families"):
        known = ", ".join(sorted(plugins.names("families") + plugins.names("models")))
        raise ValueError(f"{model!r} is not one of the known models: {known}.")
    if not isinstance(model, str | Family):
        raise TypeError(f"model must be a name, a Family or a GroupModel, got {model!r}.")
    return GroupModel(model, resolve_group(group, shape))


def resolve_group(group: GroupLike, shape: tuple[int, ...]) -> Group:
    """The group that a ``group`` argument means, for observations of a shape."""
    shape = shape or (1,)
    if isinstance(group, Group):
        transposed = len(group.shape) == len(shape) and group.shape != shape
        if group.dim != prod(shape) or transposed:
            raise ValueError(f"{group} acts on observations of shape {group.shape}, not {shape}.")
        return group.factors[0] if len(group.factors) == 1 else group
    if isinstance(group, str):
        factory = plugins.lookup("groups", group)
        if len(shape) > 1:
            raise ValueError(
                f"group={group!r} is ambiguous for observations of shape {shape}. Write "
                f"group={(group,) * len(shape)} for one factor per axis, or "
                f"group=gm.groups.{factory(prod(shape))} for one group on the raveled observation."
            )
        return resolve_group(factory(shape[0]), shape)
    if group is None:
        factors: list[Group] = [General(p) for p in shape]
    elif not isinstance(group, tuple | list):
        raise TypeError(f"group must be a Group, a name, or a tuple of them, got {group!r}.")
    elif len(group) != len(shape):
        raise ValueError(
            f"group= needs one entry per axis: {len(shape)} for observations of shape {shape}, "
            f"got {len(group)}."
        )
    else:
        factors = [resolve_group(entry, (p,)) for entry, p in zip(group, shape)]
    return factors[0] if len(factors) == 1 else Kronecker(*factors)
