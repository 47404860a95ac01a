"""What the scikit-learn estimators share."""

from sklearn.base import BaseEstimator, TransformerMixin


class Transformer(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """A subclass inherits its constructor from a declaration of options.

    The declaration is frozen, while scikit-learn sets parameters in place.
    """

    __setattr__, __delattr__ = object.__setattr__, object.__delattr__
