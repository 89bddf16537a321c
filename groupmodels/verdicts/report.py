"""What users are told about stability."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from groupmodels.data.reading import read
from groupmodels.question import Question
from groupmodels.verdicts.verdict import Certificate, Verdict


class Stability(StrEnum):
    """The finest class of the centred data under the subgroup with |det| = 1."""

    UNSTABLE = "unstable"
    SEMISTABLE = "semistable"
    POLYSTABLE = "polystable"
    STABLE = "stable"
    UNDECIDED = "undecided"

    @classmethod
    def of(cls, norm: Verdict) -> "Stability":
        """The class that a verdict on norm minimisation implies (Theorems 3.8, 3.12 and 4.5)."""
        if norm.exists:
            return cls.STABLE if norm.stabilizer_dim == 0 else cls.POLYSTABLE
        if norm.bounded is False:
            return cls.UNSTABLE
        return cls.SEMISTABLE if norm.bounded and norm.exists is False else cls.UNDECIDED


@dataclass(frozen=True, repr=False, eq=False)
class StabilityReport:
    """Whether the maximum-likelihood estimate exists, whether it is unique, and why.

    Unknown answers are None.

    Attributes
    ----------
    bounded, mle_exists, mle_unique
        The verdict on the likelihood of the model that was asked about.
    certificate
        The evidence for that verdict; `verify` rechecks it.
    label
        The stability class of the data. It decides the Gaussian and the complete-data likelihood;
        other likelihoods may lack a maximum even for stable data.
    label_certificate
        The evidence for the label, where ``certificate`` does not imply it.
    stabilizer_dim
        The dimension of the data's stabiliser, over the field of the data.
    capacity
        The infimum of the squared norm of the centred data over |det g| = 1. A fit of a family
        other than the Gaussian does not need it, and leaves it None.
    reason, remedies
        The cause in the data's own terms, and what would help.
    """

    question: Question
    label: Stability
    bounded: bool | None
    mle_exists: bool | None
    mle_unique: bool | None
    stabilizer_dim: int | None = None
    capacity: float | None = None
    certificate: Certificate | None = None
    label_certificate: Certificate | None = None
    reason: str = ""
    remedies: tuple[str, ...] = ()

    @property
    def headline(self) -> str:
        """The verdict on the likelihood, in one sentence."""
        if self.mle_exists:
            return (
                "The MLE exists"
                + {
                    True: " and is unique.",
                    False: " but is not unique.",
                    None: "; whether it is unique is undecided.",
                }[self.mle_unique]
            )
        if self.mle_exists is None:
            return "Whether an MLE exists is undecided."
        return (
            "No MLE exists: the likelihood "
            + {
                True: "is bounded, but never reaches its supremum.",
                False: "is unbounded.",
                None: "has no maximum.",
            }[self.bounded]
        )

    def verify(self, data: Any) -> bool:
        """Recheck the certificates on ``data`` with plain linear algebra.

        The model, location rule, weights and mixing are those of the original call. The result is
        False if a claim fails for this data, or if there is no certificate.
        """
        dataset = read(data)
        if self.certificate is None or not self.question.suits(dataset):
            return False
        problem = self.question.pose(dataset)
        if self.label_certificate and not self.label_certificate.holds(problem.as_norm()):
            return False
        return self.certificate.holds(problem)

    def __repr__(self) -> str:
        facts = [f"{self.label}"]
        if self.stabilizer_dim is not None:
            facts.append(f"stabiliser of dimension {self.stabilizer_dim}")
        if self.capacity is not None:
            facts.append(f"capacity {self.capacity:.6g}")
        lines = [self.headline]
        if self.reason:
            lines.append(self.reason)
        lines += [f"  model  {self.question}", f"  data   {', '.join(facts)}"]
        if self.remedies:
            lines += ["What would help:", *(f"  - {remedy}" for remedy in self.remedies)]
        return "\n".join(lines)
