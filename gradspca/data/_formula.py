"""Formulas such as "~ batch + poly(age, 2)", in R's spelling or in formulaic's."""

import ast
import re
from typing import Any

import pandas as pd

from gradspca.data._columns import as_groups

_R_SPELLINGS = {
    r"\b(splines|stats|base)::|\bnp\.": "",
    r"\b(as\.)?factor\(": "C(",
    r"\bas\.(numeric|double)\(": "I(",
    r"\bns\(": "cr(",
    r"\^": "**",
    r"\bTRUE\b": "True",
    r"\bFALSE\b": "False",
}
_QUOTED = re.compile(r"(`[^`]*`|\"[^\"]*\"|'[^']*')")
_DOTTED = re.compile(r"(?<![\w.])[A-Za-z]\w*(\.\w+)+(?![\w.(])")
_FUNCTIONS = [
    "C",
    "I",
    "log",
    "log2",
    "log10",
    "log1p",
    "sqrt",
    "exp",
    "scale",
    "center",
    "poly",
    "bs",
    "cr",
]
# A formula is saved with a result, so opening one must not be able to run other code.
_ARITHMETIC = (
    *(ast.Expression, ast.Name, ast.Load, ast.Constant, ast.Call, ast.keyword),
    *(ast.BinOp, ast.operator, ast.UnaryOp, ast.unaryop, ast.Compare, ast.cmpop),
)


def is_formula(value: object) -> bool:
    """Whether it is text that starts with a tilde, and is no path in a home folder."""
    return isinstance(value, str) and bool(re.match(r"\s*~(?![\w.-]*[/\\]\S*\.\w+$)", value))


class Formula:
    """Its terms: columns that enter as they are, columns as groups, and the `derived` rest."""

    def __init__(self, text: str) -> None:
        import formulaic  # Slow to import.

        self.text = text
        if "|" in _QUOTED.sub("", text):
            raise ValueError(f"The formula {text!r} has a random effect. Pass that as blocks.")
        try:
            terms = [term for term in formulaic.Formula(_in_python(text)) if term.degree]
            factors = [factor for term in terms for factor in term.factors]
            names = [name for factor in factors for name in _variables(factor, text)]
        except (formulaic.errors.FormulaicError, SyntaxError) as error:
            raise _unreadable(text, error) from error
        self.variables = list(dict.fromkeys(names))
        single = {term: term.factors[0] for term in terms if term.degree == 1}
        self.plain = [x.expr for x in single.values() if x.eval_method.value == "lookup"]
        grouped = {term: re.fullmatch(r"C\(`?([^`(),]+)`?\)", x.expr) for term, x in single.items()}
        self.grouped = [found[1] for found in grouped.values() if found]
        simple = [term for term, x in single.items() if grouped[term] or x.expr in self.plain]
        self.derived = [term for term in terms if term not in simple]

    def columns(
        self, variables: pd.DataFrame, original: pd.DataFrame | None = None
    ) -> pd.DataFrame:
        """The terms. Splines and the like are laid out on the `original` samples, if given."""
        parts: list[pd.DataFrame] = [variables[self.plain]]
        parts += [as_groups(variables[name]).to_frame() for name in self.grouped]
        if self.derived:
            parts.append(self._derived(variables, variables if original is None else original))
        frame = pd.concat([part.reset_index(drop=True) for part in parts], axis=1)
        return frame.loc[:, ~frame.columns.duplicated()].set_axis(variables.index)

    def _derived(self, variables: pd.DataFrame, original: pd.DataFrame) -> pd.DataFrame:
        import formulaic
        import numpy as np

        context = {"log1p": np.log1p, "sqrt": np.sqrt}
        new, old = (x[self.variables].reset_index(drop=True) for x in (variables, original))
        try:
            layout = formulaic.model_matrix(_in_python(self.text), old.dropna(), context=context)
            design = layout.model_spec.get_model_matrix(new.dropna(), context=context)
        except formulaic.errors.FormulaicError as error:
            raise _unreadable(self.text, error) from error
        places = [i for term in self.derived for i in layout.model_spec.term_indices[term]]
        return pd.DataFrame(design.iloc[:, places]).astype(float).reindex(new.index)


def _in_python(text: str) -> str:
    parts = _QUOTED.split(text)
    for place in range(0, len(parts), 2):
        for pattern, spelling in _R_SPELLINGS.items():
            parts[place] = re.sub(pattern, spelling, parts[place])
        parts[place] = _DOTTED.sub(r"`\g<0>`", parts[place])
    return "".join(parts)


def _variables(factor: Any, text: str) -> list[str]:
    """The columns that one factor reads."""
    if factor.eval_method.value != "python":
        return [factor.expr] if factor.eval_method.value == "lookup" else []
    quoted = re.findall(r"`([^`]*)`", factor.expr)
    nodes = list(ast.walk(ast.parse(re.sub(r"`[^`]*`", "0", factor.expr), mode="eval")))
    called = [node.func for node in nodes if isinstance(node, ast.Call)]
    if not all(isinstance(node, _ARITHMETIC) for node in nodes) or any(
        getattr(function, "id", None) not in _FUNCTIONS for function in called
    ):
        raise ValueError(
            f"In the formula {text!r}, {factor.expr} is more than arithmetic and the functions "
            f"factor, ns, {', '.join(_FUNCTIONS)}. Make it a column of its own."
        )
    return quoted + [x.id for x in nodes if isinstance(x, ast.Name) and x not in called]


def _unreadable(text: str, error: Exception) -> ValueError:
    cause = str(error).splitlines()[0].rstrip(".")
    return ValueError(f"Cannot use the formula {text!r}: {cause}. Write it as in '~ batch + age'.")
