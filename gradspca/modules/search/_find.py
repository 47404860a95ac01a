"""Steps 1 to 5: from the correlations to the modules' members."""

from gradspca._messages import term
from gradspca._options import Options
from gradspca._progress import ProgressCallback
from gradspca.linalg._arrays import to_host
from gradspca.modules.search import _constants as constants
from gradspca.modules.search._correlated import Correlated
from gradspca.modules.search._members import Module, assign_members, without_copies
from gradspca.modules.search._peaks import clear_and_distinct, find_peaks
from gradspca.modules.search._space import Space
from gradspca.modules.search._subsamples import MOST_SUBSAMPLES
from gradspca.modules.search._whitening import leading_components, shares_kept, shrunk


def find(
    data: Correlated,
    options: Options,
    on_progress: ProgressCallback,
    n_subsamples: int = MOST_SUBSAMPLES,
) -> tuple[list[Module], str]:
    """The modules, with the most evidence first, and why there are no more.

    Their stability is estimated from `n_subsamples`, which change nothing else.
    """
    if data.searched.sum() < constants.SMALLEST:
        stopped = "genes vary in enough samples, apart from any covariates"
        return [], f"fewer than {constants.SMALLEST} {stopped}"
    on_progress("Whitening", 0)
    plain, n_free = data.partial.only(data.searched), data.n_free
    max_bytes, n_samples = options.max_memory_gb * 1e9, len(data.units)
    leading = leading_components(plain, n_samples)
    width = data.searched.sum() / n_samples
    white = Space(plain, data.held, data.residuals).shrunk(leading, shares_kept(leading, width))
    scales = white.correlations.scales
    components = to_host(leading.loadings[: constants.COMPONENT_SEEDS])
    peaks = find_peaks(white, components, data, max_bytes, n_subsamples, on_progress)
    del white
    on_progress("Choosing members", 0.9)
    peaks = clear_and_distinct(peaks, scales, plain)[: n_free // 2]
    milder = shrunk(plain, leading, shares_kept(leading, width, constants.ALLOWANCE * n_free))
    found = assign_members(peaks, scales, milder, n_free) if peaks else []
    if peaks and not found:
        return [], f"no group of correlated genes has {constants.SMALLEST} clear members"
    found = without_copies(sorted(found, key=lambda module: -module.peak.evidence), plain)
    further = "further " if found else ""
    return found, f"no {further}group of genes is more correlated than noise can be"


def capped(n_modules: int | None, count: int) -> str:
    """Why there are no more, if the cap leaves some out."""
    is_capped = n_modules is not None and n_modules < count
    return f"{term('n_modules')} = {n_modules} keeps the first of {count}" if is_capped else ""
