"""Steps 1 to 5: from the correlations to the modules' members."""

from gradspca._messages import term
from gradspca._options import Options
from gradspca._progress import ProgressCallback
from gradspca.modules.search import _constants as constants
from gradspca.modules.search._adjusted import Correlated
from gradspca.modules.search._members import Module, assign_members, without_copies
from gradspca.modules.search._peaks import clear_and_distinct, find_peaks
from gradspca.modules.search._space import Space, leading_components, whitened


def find(
    data: Correlated, options: Options, on_progress: ProgressCallback
) -> tuple[list[Module], str]:
    """The modules, with the most evidence first, and why there are no more."""
    if data.searched.sum() < constants.SMALLEST:
        stopped = "genes vary in enough samples, apart from any covariates"
        return [], f"fewer than {constants.SMALLEST} {stopped}"
    on_progress("Whitening", 0)
    plain, n_free = data.partial.only(data.searched), data.n_free
    space = Space.of(plain, data.residuals, options.max_memory_gb * 1e9)
    leading = leading_components(plain, space.n_samples)
    white = whitened(space, leading)
    peaks = find_peaks(white.held(), leading.loadings, data.units, data.sizes, n_free, on_progress)
    on_progress("Choosing members", 0.9)
    peaks = clear_and_distinct(peaks, white.correlations.scales, plain)[: n_free // 2]
    milder = whitened(space, leading, constants.ALLOWANCE * n_free).correlations
    found = assign_members(peaks, white.correlations.scales, milder, n_free) if peaks else []
    if peaks and not found:
        return [], f"no group of correlated genes has {constants.SMALLEST} clear members"
    found = without_copies(sorted(found, key=lambda module: -module.peak.evidence), plain)
    further = "further " if found else ""
    return found, f"no {further}group of genes is more correlated than noise can be"


def capped(n_modules: int | None, count: int) -> str:
    """Why there are no more, if the cap leaves some out."""
    is_capped = n_modules is not None and n_modules < count
    return f"{term('n_modules')} = {n_modules} keeps the first of {count}" if is_capped else ""
