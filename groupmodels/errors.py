"""The ways in which a fit can fail."""

from typing import Any

from groupmodels.numerics.linalg import Element
from groupmodels.verdicts.report import StabilityReport


class NoMLEError(ValueError):
    """The likelihood has no maximum.

    Attributes
    ----------
    report
        The verdict, with its certificate, cause and remedies.
    """

    def __init__(self, report: StabilityReport) -> None:
        super().__init__(report)
        self.report = report


class ConvergenceError(RuntimeError):
    """The data's precision cannot tell whether a maximum exists, or the iterations ran out.

    Attributes
    ----------
    report
        What is known.
    last_iterate
        The last group element g, one matrix per factor, if there was one; its precision is g* g.
    """

    def __init__(
        self, message: str, report: StabilityReport, last_iterate: Element | None = None
    ) -> None:
        super().__init__(message)
        self.report = report
        self.last_iterate = last_iterate

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (str(self), self.report, self.last_iterate)


class NonUniqueMLEWarning(UserWarning):
    """The fit is one of several with the same likelihood."""
