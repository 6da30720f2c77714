"""Every number that decides a verdict of the audit, and every bound on its work."""

# Shares: of a variance that is explained, of some rows, or of the way from the usual to the certain.
EXACT = 0.995
NEARLY_EXACT = 0.98
PURE = 0.95
"""With next to no exception."""
NEARLY_ALL = 0.9
MOST = 0.8
MUCH = 0.5
PART = 0.2
SOME = 0.1
TRACE = 0.02
"""Most real tables hold this many repeats or oddities, and so few cannot move a score."""
ROUNDING = 2e-5
"""The share of a variance that rounding may leave unexplained."""
CHANCE = 0.002
"""For a whole family of tests. Every split reuses the table, and so repeats its accidents."""

# Falls of a score, as shares of the room between a guess and a perfect score.
SMALL_FALL = 0.05
CLEAR_FALL = 0.1
STEADY_FALL = 0.15
"""Needs no interval, if it shows in every split."""
LARGE_FALL = 0.3
"""Needs no interval."""
TOLD_APART = 0.7
"""The ROC AUC at which a model tells two files apart."""

# Counts.
ODD_ROWS = 4
"""Fewer rows than this are oddities, never a pattern."""
LEAST_ROWS = 20
FEW_VALUES = 10
"""A number column with more different values is an amount, and with fewer a code or a grade."""
MANY_VALUES = 30
"""Text with more different values is no short list of kinds."""
MANY_SUBJECTS = 100
SEVERAL = 3
"""The most columns in a short rule, and the most guesses at a subject or a time."""
FEW_COLUMNS = 8
"""A score rests on a few columns if they are at most this many, and at most half of all."""
LEAST_MEASURES = 4
"""In fewer measurements, rows come close by chance."""
RARE_LIFT = 8
"""A flag for a rare outcome makes it this many times as likely."""

# Bounds on work. They decide how far the audit looks, not what it concludes.
SEED = 0
SCREENED_ROWS = 20_000
SCREENED_COLUMNS = 200
SEARCHED_ROWS = 3_000
SEARCHED_COLUMNS = 40
PAIRED_COLUMNS = 16
BINS = 20
PROBES = 100
FINE_BINS = 40
NEIGHBOURS = 40
LONGEST_TEXT = 2_000
