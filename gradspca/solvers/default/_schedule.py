"""Every number that steers the default solver, by the steps of the pseudocode in `_solver.py`.

None bears on whether a bound is true: they decide only how soon the gap closes. An aim is a gap
on the working set, relative as `tol` is.
"""

# 0. The start.
SPARE_VECTORS = 8  # Eigenvectors of G that are sought beyond the d leading ones...
FIRST_DEPTH = 4  # ...by so many block Krylov steps.
RANKING_VECTORS = 3  # Spare ones that help to rank the features, as X is seldom of rank d.
FIRST_SIZE_PER_COMPONENT, FIRST_SIZES = 40, (400, 800)  # The first set has so many features...
FEWEST_PER_COMPONENT = 4  # ...or this many for each component, if that is more.
FIRST_RHO = 2.0  # In units of the spread of G's leading eigenvalues...
LEAST_SPREAD = 0.01  # ...or of this share of lam, which keeps rho positive if G has barely an edge.
# A warm start is kept unless its set is so many times the features that reach this leverage.
MOST_IDLE, LEAST_LEVERAGE = 5, 1e-6
LEAST_RESUMED = 0.5  # It is used if it has this share of the size of a first set.

# 1. Steps.
ROUND_STEPS = 30  # The most between two bounds.
STEPS_PER_CHECK = 10  # A check of the gap costs about as much as two steps.
# After the first share of `max_seconds` X is polished, and after the second only the bound is left.
TIME_FOR_ROUNDS, TIME_FOR_STEPS = 0.55, 0.8
RELAXATION = 1.8  # Between 1, which is the plain method, and 2.
ROUND_AIM = 0.6  # Of tol, which leaves the rest to the features outside.
POLISHED_AIM = 0.8  # The same, from a polished X.
# Steps on a set this small cost less than its bound, and this aim settles the faint loadings.
CHEAP_SIZE, SETTLED_AIM = 500, 1e-4
# Rho changes by the first factor when one part of the gap exceeds the other by the second.
RHO_CHANGE, IMBALANCE = 1.3, 2
WIDE_IMBALANCE = 3  # Rho may rise by that factor twice if the sign gap is so far ahead.
# Rounds serve the bound, so in that balance the eigenvector gap has a weight: this one times the
# rank for each feature, within limits. A thin X has tiny entries, which U is slow to follow.
BOUND_WEIGHT_PER_RANK, BOUND_WEIGHTS = 700, (10, 100)
SMALLEST_GROUP = 64  # Smaller groups are joined: skipping their entries saves less than it costs.
WHOLE_SHARE = 0.95  # So it does if one group has this share of the set.
# Float32 is used while the allowed gap is so many times its rounding, of at least so many units.
FLOAT32_HEADROOM, LEAST_ROUNDINGS = 10, 50
# The repair of a non-negative X drops a piece whose largest eigenvalue is below the first, and a
# direction below the second share of that.
FAINTEST_PIECE, FAINT_DIRECTION = 1e-12, 1e-6
FAINTEST_TRACE = 1e-12  # What is left of the trace below this is rounding.
COVER_STEPS = 3  # Each makes the term that covers the negative entries smaller.
FILLERS_PER_COMPONENT = 4  # Features that take up missing trace. More cost less, but add rank.

# 2. Entrants.
NEAR_ENTERING = 0.95  # Features at this share of their limit often pass it once the others are in.

# 3. The estimate of the bound.
BORDER_STEPS = 10  # The most for a row of U on the border.
BORDER_REACH = 8  # Its multipliers stay within so many times its first miss.
BORDER_MOVING = 0.7  # Finished rows are set aside once only this share still move.
BORDER_ROWS = 256  # In a band. Fewer make inefficient products.
LEFT_ON_BORDER = 0.25  # Rows of the border keep G while they add this share of the allowed gap.
MOST_UNBOUNDED = 3  # Rounds in a row without a bound, while the set seems to suffice.
PROBES = 4  # Random vectors, which show modules that the solver's own miss.
HINTS = 4  # The last estimate's vectors that lie most outside the set, to start the next from.
KRYLOV_DEPTH, MOST_RESTARTS = 2, 12
# Restarts end once the doubt is below this share of the allowed gap or of the gap on the set...
DOUBT_OF_GAP = 0.1
DOUBT_OF_EXCESS = 0.3  # ...or this share of what the features outside add.
SEPARATION = 0.25  # The doubt takes the unseen eigenvalues to lie this far down the spectrum.
# A restart improves the pairs that so many residuals would lift highest, among those whose
# residual is at least this share of the largest.
REACH, UNSETTLED = 3, 0.03

# 4. Polishing.
# The support has the leverages above this share of tol, or above this value if it is less.
SUPPORT_CUT, COARSEST_CUT = 0.02, 2e-5
POLISH_READY = 0.5  # It waits until the bound is this share of the allowed gap from the optimum.
# It is cut into parts of at least so many features, at a cost of this share of the allowed gap.
SMALLEST_PART, CUT_OF_GAP = 128, 0.01
LINK_SHARES = (0.1, 0.02, 0.004, 0.0008)  # Of that cost, at which an entry links two features.
FAINT_SHARE = 0.02  # A vector gives no trace to a part that has less of it than this.
OWN_SHARE = 0.3  # A part starts with the vectors of which it has this share...
POLISH_RANK, POLISH_SPARE = 1.3, 16  # ...and follows at most so many times those, and so many more.
STEP_OVERHEAD = 3e6  # The effort that the calls of a step are worth, however small it is.
POLISH_STEPS, MOST_PATIENCE = 200, 16  # Later polishes take up to so many times as long.
POLISH_RELAXATION = 1.9
POLISH_RHO, POLISH_RHO_RISE = 16, 2  # Times that of the rounds, and then at a check...
POLISH_BOUND_WEIGHT = 0.02  # ...where it mostly does rise: polishing serves the solution.
# It ends once two checks gain less than this share of the allowed gap, for the effort of rounds...
POLISH_GAIN = 0.2
POLISH_ENOUGH = 0.9  # ...or at this share of the allowed gap, which a proof can afford.

# 5. The proof.
MOST_PROOFS, MOST_SHARPENINGS = 4, 6
SHARPENING_DEPTHS = (2, 5)  # Block Krylov steps in each: the fewer seeds, the more.
PROOF_MARGIN = 0.25  # Attempt k expects a level this share ** k of the way below the d-th value.

# 6. Growth.
NEAR_LEADING = 0.01  # Values within this share of the spectrum below the d-th count as leading.
COVERED = 0.85  # The new features hold this share of the leading vectors' weight outside the set...
FEWEST_NEW, GROWTH = 150, 1  # ...but are at least so many, and at most so many times its size.
LEFT_OUTSIDE = 0.2  # None join while those outside add less than this share of the allowed gap...
EXCESS_OF_GAP = 0.4  # ...or this share of the eigenvector gap.
FAR_OUTSIDE = 20  # Above so many allowed gaps, the set grows boldly.
LEFT_BY_GROWTH = 0.05  # The share of what the outside adds that is expected to remain.
HOPELESS = 3  # With no room left, a fit ends if the outside adds so many times the gap on the set.
