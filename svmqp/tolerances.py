"""Every tolerance that decides whether an answer is accepted, with its reason."""

UNIT_ROUNDOFF = 2.0**-53
"""The largest relative error of one float64 operation."""

TINY = 2.0**-1022
"""Stands in for a divisor of 0. Some libraries set the processor to read anything smaller as 0."""

KKT = 1e-8
"""The checker's default. Refined answers show about 1e-12, which leaves room for rounding bounds,
and a solver that stops early shows 1e-3 to 1e-6."""

NEAR_MISSES = (1e-14, 1e-13, 1e-12, 1e-11, 1e-10, 1e-9, 1e-8, 1e-7, 1e-6, 1e-5, 1e-4, 1e-3)
"""A report that does not pass names the first of these that would. The last is LIBSVM's default."""

GAP_FACTOR = 4
"""The relative gap may be this many tolerances, because residuals of that size on either side of
the margin each add about twice their size to it."""

SHARP = 1e-11
"""Residuals above this can hide an error of KKT in the decision values of an ill-conditioned
problem, so small problems go on to exact arithmetic although the checker has passed them."""

PREDICTION_SHARE = 0.1
"""Predictions go on in compensated arithmetic if float64 was seen to lose this share of KKT."""

HARMLESS_ROUNDING = 1 / 3
"""Rows whose rounding is under this share of the tolerance are not evaluated with more digits."""

PLAINLY_STATIONARY = 1e-3
"""A w within this share of the tolerance from Σ αᵢyᵢxᵢ needs no allowance for α's last digits."""

USUAL_ROUNDING = 1e-3
"""The share of its worst-case bound that rounding is taken to reach, in comparing with SHARP."""

ON_BOUND = 1e-13
"""Refinement leaves noise of a few hundred roundings of the largest multiplier. One that is closer
than this to a bound, on that scale, is put on the bound before the checker sees it."""

TIE = 8 * UNIT_ROUNDOFF
"""Two sums of costs that agree to this share are equal: each cost is a few roundings off."""

SEMIDEFINITE = 20
"""Rounding the entries of an n × n Gram matrix with a unit diagonal moves its eigenvalues by up to
n·u. Computing them takes a few operations, so a matrix this many times worse is used as it is."""

SHORT_GRAM = 1e-5
"""The share of √(KᵢᵢKⱼⱼ) by which an entry of a short Gram matrix may be off: twice the rounding to
six digits of C's %g, and about 170 roundings of float32."""

FEW_DIGITS = 10
"""Numbers are short if they are float32 values, or have at most this many digits."""

FULL_GRAM = 1e-7
"""The same share for any other. Expanding a squared distance, or centring K, on data a thousand
spreads from the origin loses six or seven of float64's sixteen digits."""

ASYMMETRY = 1e-3
"""|Kᵢⱼ − Kⱼᵢ| up to this fraction of the largest entry counts as rounding. KernelCenterer leaves
1e-4 in a float32 RBF matrix at γ = 0.001, and rows that do not match the columns leave about 1."""

GIVEN_GRAM = 1e-2
"""The fraction of the margin by which f on a Gram matrix as given may differ from f on the matrix
that was solved. It is the KKT residual that an audit accepts of any other solver."""

LEAST_DIAGONAL = 1e-4
"""No Kᵢᵢ counts as less than this share of the median, in judging the rounding of its row."""

LARGEST_KERNEL_VALUE = 1e300
"""Sums of a few million values below this do not overflow."""

HULLS_MEET = 1e-7
"""Convex hulls that float64 puts this near, in scaled features, are worth an exact test."""

LEAST_MARGIN = 16 * UNIT_ROUNDOFF
"""A ν model is degenerate if its margin is less than this share of its longest support vector:
rounding each feature a few times would change the model altogether."""

NU_RANGE = 1e-14
"""ν may exceed its largest feasible value by this share, as a float such as 2/3 is rounded."""

SOLVER_ACCURACY: dict[str, list[dict[str, float]]] = {
    "CLARABEL": [
        {
            "tol_gap_abs": 1e-16,
            "tol_gap_rel": 1e-15,
            "tol_feas": 1e-13,
            "static_regularization_constant": 1e-11,
            "iterative_refinement_reltol": 1e-15,
            "iterative_refinement_abstol": 1e-15,
        },
        {"tol_gap_abs": 1e-14, "tol_gap_rel": 1e-10, "tol_feas": 1e-10},
    ],
    "OSQP": [{"eps_abs": 1e-11, "eps_rel": 1e-11, "max_iter": 100_000}],
    "SCS": [{"eps_abs": 1e-11, "eps_rel": 1e-11}],
    "HIGHS": [{"time_limit": 60.0}],  # its QP method can cycle on a singular matrix
}
"""What `QP.solve` asks of each solver, in turn. An interior-point method leaves the product of αᵢ
and its row's excess at the size of the gap, so the gap must be far below KKT for either to be."""

RAW_OBJECTIVE = 1e-6
"""`compare` allows cvxpy's objective this relative error: its solvers aim at 1e-8 or better."""

RAW_FUNCTION = 1e-3
"""`compare` allows this in w, b and f: the root of RAW_OBJECTIVE, as ‖w − w*‖ ≤ √(2·gap)."""

EXACT_VALUES = 1e-10
"""The share of itself, or of the unit, by which a decision value of an exact answer may be off:
a hundredth of KKT, and so less than any other answer's may."""

CONVEX_KKT = 1e-6
"""The default of `convex.check_kkt`, which judges a solver's answer unrefined. Solvers aim at
1e-8 for the problem as a whole, which leaves a single row a hundred times that."""

CONVEX_DEFINITE = 1e-6
"""`dualize` inverts a P whose least eigenvalue, at a unit diagonal, is above this. Rounding the
inverse for a float solver then costs the dual no more than about 1e-10."""

CONVEX_ROUNDED = 1e-10
"""Exact optima this close, relatively, may differ only because a constant was rounded. They still
do not agree: this chooses the hint that `convex.compare` gives."""

PROOF_DIGITS = 30
"""The least number of digits to which an RBF proof encloses each value."""

SURD_DIGITS = 12
"""Surds are marked to this many digits, which leaves four of sixteen for a last bit to grow."""

NON_ZERO = 100
"""With surds, a multiplier is 0 up to this many times its allowance, as allowances add up."""

EXPORT = 1e-6
"""The share of the margin by which rounding may move LIBSVM's decision values from an exported
solution's. LIBSVM's own files, which keep eight digits of each feature, move them about as far."""

CONVERGED = 1e-2
"""KKT residuals that count as converged: ten times the 1e-3 at which SMO solvers usually stop."""

DECISION = 2 * CONVERGED
"""An audit's default `tol`, which bounds the error in f. Residuals may be half of any `tol`, as two
of them, on rows at opposite margins, can add up."""

W_FACTOR = 3
"""Without α, w may be off by this many tolerances. A part of w that is orthogonal to every training
row leaves their f alone, but changes other predictions."""

WEAK_CHECK = 10
"""If the optimum's f varies by less than this many tolerances, a constant would all but pass. The
answer's f must then vary as the optimum's does, to within one part in this many."""

SHORT_FEASIBLE = 1e-5
"""How far α may leave its box or break an equality if it is in float32 or was printed to few
digits. A dual solver keeps both at every step, so only rounding adds up. In float64 it is KKT."""

SOLVER_NOISE = 1e-4
"""The share of the largest α that a solver which keeps its bounds only roughly may leave over."""

OWN_VALUES = 1e-3
"""A model's own decision values may differ by this share from those its coefficients give: a
tenth of CONVERGED, and more than float32 or a file's 8 digits cost on well-scaled data."""

SCALED_ZERO = 1e-12
"""The share of the largest feature that scaling by a centre of 15 digits may leave of a 0."""

SAVED_ROW = 2e-7
"""A LIBSVM file rounds features to 8 digits, which moves them by up to 5e-8 of their size."""

BETTER_FIT = 5
"""An audit names a cause only if allowing for it makes the answer's error this many times less."""

FAR_BETTER_FIT = 30
"""The same where an answer has passed, or is known to be unfinished, or where a parameter was
fitted to a w and b alone. A mere coincidence is then more likely."""

SAME_CONVENTION = 1e-2
"""A fitted C within this share of C/n, or of another usual mistake, is reported as that."""
