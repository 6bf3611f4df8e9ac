"""The plain-SQL macros. `python -m polars_regstat.duckdb_api.macros` prints sql/regstat.sql."""

from itertools import combinations_with_replacement
from textwrap import fill

from polars_regstat.kernels.precision import (
    CONSTANT_RANGE,
    DRIFT,
    EPSILON,
    ROUGH_MARGIN,
    SIX_DIGITS,
)

MAX_PREDICTORS = 16
MACRO = "CREATE OR REPLACE TEMP MACRO"

HEADER = """\
-- polars_regstat's macros for DuckDB. They need no Python: in the shell, `.read regstat.sql`.
-- They are temporary, so they work on a read-only database and leave nothing in it.
-- A row with NULL or NaN in any argument is left out, and what is undefined is NULL.
-- Written by `python -m polars_regstat.duckdb_api.macros`; make changes there.
"""

DECLARATIONS = f"""
-- Declared here and defined at the end. DuckDB checks a macro's body when it is created, and
-- cannot choose among several typed overloads for an argument whose type is not known yet.
{MACRO} _regstat_days(x) AS x::DOUBLE;

-- Any number as DOUBLE. With one typed overload, a misspelt column gets DuckDB's usual error.
{MACRO} regstat_number (x DOUBLE) AS x::DOUBLE, (x) AS _regstat_days(x);
"""

DEFINITIONS = f"""
-- Dates, timestamps and intervals count in days.
{MACRO} _regstat_days
    (x BOOLEAN) AS x::DOUBLE,
    (x DATE) AS epoch(x) / 86400,
    (x TIMESTAMP_NS) AS epoch_ns(x) / 86400e9,
    (x TIMESTAMP_S) AS epoch_us(x::TIMESTAMP) / 86400e6,
    (x TIMESTAMP_MS) AS epoch_us(x::TIMESTAMP) / 86400e6,
    (x TIMESTAMP) AS epoch_us(x) / 86400e6,
    (x TIMESTAMPTZ) AS epoch_us(x) / 86400e6,
    (x TIME) AS epoch_us(x) / 86400e6,
    (x INTERVAL) AS epoch_us(x) / 86400e6,
    (x) AS error('regstat needs a number here, but "' || alias(x) || '" is ' || typeof(x)
        || '; cast it or, for a factor, use a formula in a regstat_*_by macro')::DOUBLE;
"""

SCORES = f"""
{MACRO} _regstat_finite(x) AS CASE WHEN isfinite(x) THEN x END;

-- `x` as a number, on the rows that have both it and `other`.
{MACRO} _regstat_paired(x, other) AS
    CASE WHEN NOT (isnan(regstat_number(x)) OR isnan(regstat_number(other)))
    THEN regstat_number(x) END;

-- About how far rounding can take a one-pass sum of squares of `n` values near `size`.
{MACRO} _regstat_error(ss, size, n) AS
    {EPSILON / 2!r} * (1 + sqrt(n) / {DRIFT}) * sqrt(ss) * (sqrt(ss) + abs(size) * sqrt(n));

-- The sum of squares about the mean, exactly 0 for a constant such as 0.1, and its error.
-- Here and below, a lambda over a list of one gives names to values that are used many times.
{MACRO} _regstat_spread(x) AS [{{
        n: count(x), variance: covar_pop(x, x), range: max(x) - min(x),
        size: greatest(abs(min(x)), abs(max(x)))
    }}].list_transform(lambda v: struct_insert(v,
        ss := v.variance * v.n * (v.range > {CONSTANT_RANGE!r} * v.size)::INT))
    .list_transform(lambda v: {{ss: v.ss, error: _regstat_error(v.ss, v.size, v.n)}})[1];

-- A spread's sum of squares plus `more`, unless its error leaves that under six digits.
{MACRO} _regstat_trusted(spread, more) AS [{{spread: spread, more: more}}].list_transform(
    lambda t: CASE WHEN t.spread.error <= {SIX_DIGITS} * (t.spread.ss + t.more)
        THEN _regstat_finite(t.spread.ss + t.more) END)[1];

{MACRO} _regstat_total(y) AS _regstat_trusted(_regstat_spread(y), 0);
{MACRO} _regstat_resid(y, p) AS _regstat_finite(sum((p - y) * (p - y)));
{MACRO} _regstat_model(y, p) AS _regstat_trusted(_regstat_spread(p), count(y) * pow(avg(p - y), 2));
{MACRO} _regstat_r2(resid, total) AS 1 - resid / nullif(total, 0);
{MACRO} _regstat_score(y, p) AS [{{
        n: count(y), n_rows: count(*), model: _regstat_model(y, p), resid: _regstat_resid(y, p),
        total: _regstat_total(y), mae: avg(abs(p - y)), bias: avg(p - y)
    }}].list_transform(lambda s: {{
        n: s.n,
        n_dropped: s.n_rows - s.n,
        ss_model: s.model,
        ss_resid: s.resid,
        ss_total: s.total + 0 * s.resid,
        r2: _regstat_r2(s.resid, s.total),
        rmse: sqrt(s.resid / s.n),
        mae: _regstat_finite(s.mae),
        bias: _regstat_finite(s.bias)
    }})[1];

-- Scores of given predictions.
{MACRO} regstat_ss_total(y) AS _regstat_total(_regstat_paired(y, y));
{MACRO} regstat_ss_resid(y, pred) AS
    _regstat_resid(_regstat_paired(y, pred), _regstat_paired(pred, y));
{MACRO} regstat_ss_model(y, pred) AS
    _regstat_model(_regstat_paired(y, pred), _regstat_paired(pred, y));
{MACRO} regstat_r2_score(y, pred) AS
    _regstat_r2(regstat_ss_resid(y, pred), _regstat_total(_regstat_paired(y, pred)));
{MACRO} regstat_score(y, pred) AS
    _regstat_score(_regstat_paired(y, pred), _regstat_paired(pred, y));
"""

LINE = f"""
-- Each step of the chain adds names that the next one reads.
{MACRO} _regstat_line(sums) AS [sums]
    .list_transform(lambda s: struct_insert(s,
        valid := coalesce(isfinite(s.sxx + s.syy + s.sxy), false),
        df_model := (s.sxx > 0)::BIGINT,
        slope := CASE WHEN s.sxx > 0 AND s.syy > 0 THEN s.sxy / s.sxx ELSE 0 END,
        x_error := _regstat_error(s.sxx, s.x, s.n),
        y_error := _regstat_error(s.syy, s.y, s.n)))
    .list_transform(lambda s: struct_insert(s,
        df_resid := s.n - 1 - s.df_model,
        left_over := s.syy - s.slope * s.sxy,
        noise := pow(sqrt(s.y_error) + abs(s.slope) * sqrt(s.x_error), 2),
        has_total := s.valid AND s.y_error <= {SIX_DIGITS} * s.syy,
        has_model := s.valid AND s.y_error <= {SIX_DIGITS} * s.syy
            AND (s.x_error <= {SIX_DIGITS} * s.sxx OR s.syy = 0)))
    .list_transform(lambda s: struct_insert(s,
        ss_model := CASE WHEN s.has_model THEN least(s.slope * s.sxy, s.syy) END,
        ss_resid := CASE
            WHEN NOT s.has_model THEN NULL
            WHEN s.df_resid = 0 OR s.left_over <= {ROUGH_MARGIN**2} * s.noise THEN 0
            WHEN s.noise <= {SIX_DIGITS} * s.left_over THEN s.left_over END))
    .list_transform(lambda s: {{
        n: s.n,
        n_dropped: s.n_dropped,
        slope: CASE WHEN s.has_model AND s.sxx > 0 THEN s.slope END,
        intercept: CASE WHEN s.has_model THEN s.y - s.slope * s.x END,
        df_model: CASE WHEN s.has_model THEN s.df_model END,
        df_resid: CASE WHEN s.has_model THEN s.df_resid END,
        ss_model: s.ss_model,
        ss_resid: s.ss_resid,
        ss_total: CASE WHEN s.has_total THEN s.syy END,
        r2: CASE WHEN s.syy = 0 THEN NULL WHEN s.ss_resid = 0 THEN 1 ELSE s.ss_model / s.syy END,
        f: CASE WHEN s.syy > 0 AND s.sxx > 0 AND s.df_resid > 0
            THEN s.ss_model / (s.ss_resid / s.df_resid) END,
        fit_status: CASE
            WHEN s.n = 0 THEN 'no_data'
            WHEN NOT s.valid THEN 'invalid_value'
            WHEN s.syy = 0 THEN 'constant_response'
            WHEN s.ss_resid IS NULL THEN 'ill_conditioned'
            WHEN s.df_resid = 0 THEN 'no_resid_df'
            WHEN s.sxx = 0 THEN 'rank_deficient'
            WHEN s.ss_resid = 0 THEN 'perfect_fit'
            ELSE 'ok' END
    }})[1];

{MACRO} _regstat_line_sums(y, x) AS {{
    n: count(y), n_dropped: count(*) - count(y), x: favg(x), y: favg(y),
    sxx: (_regstat_spread(x)).ss, syy: (_regstat_spread(y)).ss, sxy: covar_pop(x, y) * count(y)
}};

-- The least-squares line on one predictor.
{MACRO} regstat_line(y, x) AS
    _regstat_line(_regstat_line_sums(_regstat_paired(y, x), _regstat_paired(x, y)));

-- A name as the query wrote it.
{MACRO} _regstat_name(x) AS alias(any_value(x))[11:-2];
"""


def arities() -> list[list[str]]:
    """The predictors' parameter names, for each number of them."""
    return [[f"x{at + 1}" for at in range(size)] for size in range(1, MAX_PREDICTORS + 1)]


def overloaded(name: str, overloads: list[tuple[list[str], str]]) -> str:
    bodies = (f"({', '.join(parameters)}) AS {body}" for parameters, body in overloads)
    wrapped = (
        fill(body, 100, initial_indent=" " * 4, subsequent_indent=" " * 8) for body in bodies
    )
    return f"{MACRO} {name}\n" + ",\n".join(wrapped) + ";\n"


def _moments(x: list[str]) -> str:
    # A co-moment skips a row if either side is NULL, so one side carries the mask.
    masked = {name: f"if(ok, {name}, NULL)" for name in [*x, "y"]}
    pairs = combinations_with_replacement(masked, 2)
    return (
        f"{{n: count({masked['y']}), n_dropped: count(*) - count({masked['y']}), "
        f"means: [{', '.join(f'favg({value})' for value in masked.values())}], "
        f"covariances: [{', '.join(f'covar_pop({a}, {masked[b]})' for a, b in pairs)}]}}"
    )


def _state(x: list[str]) -> str:
    numbers = [f"regstat_number({name})" for name in ["y", *x]]
    complete = f"NOT ({' OR '.join(f'isnan({number})' for number in numbers)})"
    return (
        f"struct_insert(_regstat_moments({complete}, {', '.join(numbers)}), "
        f"response := _regstat_name(y), terms := [{', '.join(f'_regstat_name({n})' for n in x)}])"
    )


def placeholder(name: str, before: list[str]) -> str:
    """A cheap declaration of every arity, so that creating a caller expands little."""
    return overloaded(name, [([*before, *x], "NULL::STRUCT(n BIGINT)") for x in arities()])


def states() -> str:
    return (
        "\n-- Counts, means and co-moments of x1, …, y, for `rs.from_state`. The inner macro is\n"
        "-- declared first, because checking its body once per caller is slow.\n"
        + placeholder("_regstat_moments", ["ok", "y"])
        + overloaded("regstat_state", [(["y", *x], _state(x)) for x in arities()])
        + overloaded("_regstat_moments", [(["ok", "y", *x], _moments(x)) for x in arities()])
    )


def script() -> str:
    return HEADER + DECLARATIONS + SCORES + LINE + states() + DEFINITIONS


if __name__ == "__main__":
    print(script(), end="")
