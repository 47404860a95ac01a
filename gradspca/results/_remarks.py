"""Remarks that fits and modules share."""

from gradspca._messages import counted, listed

# Near copies have a mean correlation half-way from lam to 1, but within these limits.
COPIES_CORRELATE, MOST_COPIES = (0.9, 0.95), 30
CORRELATIONS = {
    "pearson": "Pearson's correlation",
    "spearman": "Spearman's correlation",
    "bicor": "biweight midcorrelation",
}


def note_on_copies(copies: str) -> str:
    """For components or modules that are joined by ", "."""
    return (
        f"{listed(copies.split(', '))}: the genes are nearly copies of one another. If they are "
        "probes or isoforms of one gene, that is no module: keep one row for each gene."
    )


def matrix_in_words(correlation: str, n_imputed: int) -> str:
    """What S is, as the end of a sentence about the gap, or "" for the data as it came."""
    filled = f"with {counted(n_imputed, 'missing value')} imputed"
    if correlation != "pearson":
        return f", on {CORRELATIONS[correlation]}s{f' {filled}' if n_imputed else ''}"
    return f", on the data {filled}" if n_imputed else ""
