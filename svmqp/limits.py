"""The sizes past which svmqp refuses, rather than run out of memory or patience."""

from svmqp.errors import TooLargeError

FEATURES = 20_000_000
"""Columns of X: w is stored densely."""

DEGREE = 50
"""Degree of a polynomial kernel."""

KERNEL_ROWS = 500_000
"""Rows under a non-linear kernel: time grows with their square."""

TABULATED_ROWS = 16_000
"""Rows under a function or a combination of kernels, whose whole Gram matrix is checked."""

DENSE_BLOCK = 16_000
"""Rows of the largest kernel matrix the engine factorises: the free support vectors."""

CVXPY_ENTRIES = 16_000_000
"""Entries of the data or kernel matrix handed to cvxpy, which takes some 200 bytes for each: 4,000
rows under a kernel. Each column counts as 20 entries."""

POLISHED = 5_000
"""Unknowns up to which Clarabel's answer is polished. Beyond, that can outlast Clarabel itself."""

EXACT_ENTRIES = 5_000_000
"""Entries of X (linear), or rows × support vectors (other kernels), in exact arithmetic."""

EXACT_BASIS = {"rational": 200, "ball": 1_000}
"""Free support vectors in exact arithmetic: the time of one solve grows with their cube or more."""

EXACT_RANK = 60
"""Rank of a singular precomputed kernel that a proof can show to be semidefinite."""

EXACT_IF_IN_DOUBT = 300
"""Rows and columns up to which exact arithmetic also sharpens an answer that has passed."""

EXACT_WORK = 60_000_000_000
"""Steps that exact arithmetic may take for a proof. A step is about a nanosecond."""

QUICK_EXACT_WORK = 3_000_000_000
"""The same where float64 has failed `solve`, or the problem has under QUICK_ROWS rows."""

QUICK_ROWS = 50
"""Rows below which even a proof gets only QUICK_EXACT_WORK."""

PATH_ROWS = 500
"""Rows in `path` and in `leave_one_out`, each of which may take EXACT_WORK for all its solves."""

CONVEX_SIZE = 1_500
"""Unknowns plus scalar constraints in `svmqp.convex`, which stores its matrices densely."""

CONVEX_ENTRIES = 500_000
"""Entries of one constant or expression there, each of which becomes a Python object."""

CONVEX_WORK = 20_000_000_000
"""Steps, of about a nanosecond, for each of its stages: reading, convexity and the search."""

CONVEX_INVERSE = 30
"""Coupled unknowns that `dualize` eliminates: the fractions of P⁻¹ grow longer with each."""

TEXTBOOK_WORK = 100_000_000
"""Rows × support vectors × columns up to which a printed report has the textbook's residuals."""

PAIRED_GUESSES = 500_000
"""Entries of X up to which an audit looks for two differences from the stated problem at once."""

RANDOM_CASES = 100_000
"""Cases that `svmqp cases export --random` writes, a file for each."""

SMO_ROWS = 5_000
"""Rows for the textbook SMO in `baselines`, which stores the whole kernel matrix."""

EXPLAINED = {"rows": 40, "features": 12}
"""The size of a worked solution, whose tables grow with the square of the rows."""

EXPLAINED_DIGITS = 3_000
"""Rows × digits of a kernel value in a worked solution: about the length of its fractions."""

POLYNOMIAL_TERMS = 1_000
"""Length of a polynomial kernel's w that is written out or marked, each entry an exact sum."""

CLASSES = 500
"""Classes in one-vs-one: there is an SVM for each pair, 124,750 of them here."""

SAVED_BYTES = 2_000_000_000
"""Size of a saved solution, which is read into memory whole."""

SAVED_ROWS = 500_000_000
"""Training rows of a saved model, whose α has an entry for each when it is read."""

SAVED_DIGITS = 1_000
"""Characters in one integer or fraction among a saved problem's numbers."""

SAVED_LABEL = 256
"""Characters in a saved label of fixed width, to which NumPy pads the label of every row."""

SAVED_BITS = 2**20
"""Binary digits in the common denominator of a saved exact answer, or of its problem's numbers."""

SAVED_WORK = (10_000_000_000, 20_000)
"""Steps that checking a saved solution may take: this many, and this many more for each byte of
the file. A step is about one multiplication, so a small file cannot ask for a long wait."""

IGNORED_AMONG = 1_000_000
"""Columns of LIBSVM text under --ignore, which gives each remaining column a name."""

PLOTTED_CLASSES = 6
"""Classes under --plot, which draws a panel for each pair: 15 of them here."""

SCORED_VALUES = 50_000_000
"""Rows × pairs of classes up to which `svmqp solve` scores the training rows."""


def require(size: int, limit: int, what: str, advice: str = "") -> None:
    """Raise TooLargeError if `size` of `what` is past `limit`."""
    if size > limit:
        raise TooLargeError(f"{size:,} {what} is past the limit of {limit:,}. {advice}".strip())


LISTED_COLUMNS = 1_000_000
"""Columns that --features or --ignore may list, as each gets a name."""

SHEET_CELLS = 20_000_000
"""Rows × columns of a sheet up to its furthest cell, of ARFF, or of a sparse matrix in a .mat or
.npz file: the empty cells are stored too."""
