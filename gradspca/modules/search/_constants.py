"""Every number that steers the search for modules, by the steps in `_discover.py`.

One set serves all data.
"""

SMALLEST = 5  # Genes. A peak's height is taken at this one, so a pair of paralogs is no peak.

# 1. Whitening. No component keeps more variance than about this share of a noise component's,
# p / n, and so many genes' besides.
COMPONENTS = 100
NOISE_SHARE, GENES_WORTH = 0.5, 10

# 2. Seeds.
NEIGHBOURS = 12  # Of each gene, among which the second round finds its nearest again.
SEEDS = 400
COMPONENT_SEEDS = 4

# 3. Climbing. Genes count by how far they exceed this share of the height, in Fisher's z.
PEAK_SHARE = 0.65
STEPS = 15
ALIKE = 0.6  # Of two peaks whose whitened scores correlate more, the weaker is given up.
WIDE_SHARE = 0.45  # For a faint peak.

# 4. The test.
LEAST_EVIDENCE = 10  # Minus the logarithm of the number of such peaks that noise would give.
HOPELESS_EVIDENCE = -20  # A peak with less gets no second look.
LEAST_HEIGHT = 0.12  # With very many cells, a fainter peak is significant but mostly noise.
# A peak is faint with less evidence, or with a height under so many times the highest chance
# correlation. The first round widens a faint peak, and the second takes none that is so low.
CLEAR_EVIDENCE, CLEAR_HEIGHT = 50, 1.3
TWINS = 0.93  # Two peaks are one if their scores correlate so, apart from their genes' noise.

# 5. Members. With many samples the regression tells programmes apart by itself, so the ceiling of
# the whitening is higher by this much for each.
ALLOWANCE = 0.05
PENALTY = 2.0  # The lasso's, in standard errors of a correlation.
NEGATIVE_PENALTY = 0.3  # Of that. Negative coefficients make no members, and need not be few.
RIDGE = 0.7  # So that related factors share a gene, rather than one taking it by chance.
MEMBER_MARGIN = 0.9  # Standard errors beyond what noise would reach at the gene's rank.
MEMBER_SHARE = 0.32  # Of the typical member's ratio of signal to noise.

# 6. Cores.
CORE_CANDIDATES = 30
LAM_SHARE = 0.85  # Of the highest correlation that a candidate has with four others.
CAP_SHARE = 1.2  # Correlations count up to this share of it.

# Several cohorts. A member keeps this share of its slope on the module without its best cohort.
SHARED_SLOPE, SHARED_STEPS = 0.5, 2
HOLDING_EVIDENCE = 5  # In one cohort, for genes that are given: a chance of about 0.001.
# If other cohorts have over so many genes like each member, a cohort must favour those genes too,
# so many times as often as chance would.
FEW_RIVALS, LEAST_AGREEMENT = 2, 1.5
FEWEST_EFFECTIVE = 0.25  # Of a cohort's samples. A dominant factor makes them seem fewer still.
# Two modules are one if their weights have a larger cosine, and either comes from another search or
# has kept less than the second share of its members.
SAME_MODULE, WHOLE_SHARE = 0.5, 0.9
