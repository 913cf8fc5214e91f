"""Where PyAV 18 and 19 differ."""

from fractions import Fraction
from typing import Any

import av

# For `av.open`. Version 18 refuses a file whose tags are not UTF-8; 19 takes it, and has no option.
ANY_TAGS: dict[str, Any] = {"metadata_errors": "replace"} if av.__version__[:3] == "18." else {}


def fraction(rational: Any) -> Fraction:
    """0 if it is unset, which is None in version 18 and a falsy `AVRational` in 19."""
    return Fraction(rational.numerator, rational.denominator) if rational else Fraction(0)
