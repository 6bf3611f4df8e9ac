-- polars_regstat's macros for DuckDB. They need no Python: in the shell, `.read regstat.sql`.
-- They are temporary, so they work on a read-only database and leave nothing in it.
-- A row with NULL or NaN in any argument is left out, and what is undefined is NULL.
-- Written by `python -m polars_regstat.duckdb_api.macros`; make changes there.

-- Declared here and defined at the end. DuckDB checks a macro's body when it is created, and
-- cannot choose among several typed overloads for an argument whose type is not known yet.
CREATE OR REPLACE TEMP MACRO _regstat_days(x) AS x::DOUBLE;

-- Any number as DOUBLE. With one typed overload, a misspelt column gets DuckDB's usual error.
CREATE OR REPLACE TEMP MACRO regstat_number (x DOUBLE) AS x::DOUBLE, (x) AS _regstat_days(x);

CREATE OR REPLACE TEMP MACRO _regstat_finite(x) AS CASE WHEN isfinite(x) THEN x END;

-- `x` as a number, on the rows that have both it and `other`.
CREATE OR REPLACE TEMP MACRO _regstat_paired(x, other) AS
    CASE WHEN NOT (isnan(regstat_number(x)) OR isnan(regstat_number(other)))
    THEN regstat_number(x) END;

-- About how far rounding can take a one-pass sum of squares of `n` values near `size`.
CREATE OR REPLACE TEMP MACRO _regstat_error(ss, size, n) AS
    1.1102230246251565e-16 * (1 + sqrt(n) / 8) * sqrt(ss) * (sqrt(ss) + abs(size) * sqrt(n));

-- The sum of squares about the mean, exactly 0 for a constant such as 0.1, and its error.
-- Here and below, a lambda over a list of one gives names to values that are used many times.
CREATE OR REPLACE TEMP MACRO _regstat_spread(x) AS [{
        n: count(x), variance: covar_pop(x, x), range: max(x) - min(x),
        size: greatest(abs(min(x)), abs(max(x)))
    }].list_transform(lambda v: struct_insert(v,
        ss := v.variance * v.n * (v.range > 8.881784197001252e-16 * v.size)::INT))
    .list_transform(lambda v: {ss: v.ss, error: _regstat_error(v.ss, v.size, v.n)})[1];

-- A spread's sum of squares plus `more`, unless its error leaves that under six digits.
CREATE OR REPLACE TEMP MACRO _regstat_trusted(spread, more) AS [{spread: spread, more: more}].list_transform(
    lambda t: CASE WHEN t.spread.error <= 1e-06 * (t.spread.ss + t.more)
        THEN _regstat_finite(t.spread.ss + t.more) END)[1];

CREATE OR REPLACE TEMP MACRO _regstat_total(y) AS _regstat_trusted(_regstat_spread(y), 0);
CREATE OR REPLACE TEMP MACRO _regstat_resid(y, p) AS _regstat_finite(sum((p - y) * (p - y)));
CREATE OR REPLACE TEMP MACRO _regstat_model(y, p) AS _regstat_trusted(_regstat_spread(p), count(y) * pow(avg(p - y), 2));
CREATE OR REPLACE TEMP MACRO _regstat_r2(resid, total) AS 1 - resid / nullif(total, 0);
CREATE OR REPLACE TEMP MACRO _regstat_score(y, p) AS [{
        n: count(y), n_rows: count(*), model: _regstat_model(y, p), resid: _regstat_resid(y, p),
        total: _regstat_total(y), mae: avg(abs(p - y)), bias: avg(p - y)
    }].list_transform(lambda s: {
        n: s.n,
        n_dropped: s.n_rows - s.n,
        ss_model: s.model,
        ss_resid: s.resid,
        ss_total: s.total + 0 * s.resid,
        r2: _regstat_r2(s.resid, s.total),
        rmse: sqrt(s.resid / s.n),
        mae: _regstat_finite(s.mae),
        bias: _regstat_finite(s.bias)
    })[1];

-- Scores of given predictions.
CREATE OR REPLACE TEMP MACRO regstat_ss_total(y) AS _regstat_total(_regstat_paired(y, y));
CREATE OR REPLACE TEMP MACRO regstat_ss_resid(y, pred) AS
    _regstat_resid(_regstat_paired(y, pred), _regstat_paired(pred, y));
CREATE OR REPLACE TEMP MACRO regstat_ss_model(y, pred) AS
    _regstat_model(_regstat_paired(y, pred), _regstat_paired(pred, y));
CREATE OR REPLACE TEMP MACRO regstat_r2_score(y, pred) AS
    _regstat_r2(regstat_ss_resid(y, pred), _regstat_total(_regstat_paired(y, pred)));
CREATE OR REPLACE TEMP MACRO regstat_score(y, pred) AS
    _regstat_score(_regstat_paired(y, pred), _regstat_paired(pred, y));

-- Each step of the chain adds names that the next one reads.
CREATE OR REPLACE TEMP MACRO _regstat_line(sums) AS [sums]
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
        has_total := s.valid AND s.y_error <= 1e-06 * s.syy,
        has_model := s.valid AND s.y_error <= 1e-06 * s.syy
            AND (s.x_error <= 1e-06 * s.sxx OR s.syy = 0)))
    .list_transform(lambda s: struct_insert(s,
        ss_model := CASE WHEN s.has_model THEN least(s.slope * s.sxy, s.syy) END,
        ss_resid := CASE
            WHEN NOT s.has_model THEN NULL
            WHEN s.df_resid = 0 OR s.left_over <= 9.0 * s.noise THEN 0
            WHEN s.noise <= 1e-06 * s.left_over THEN s.left_over END))
    .list_transform(lambda s: {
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
    })[1];

CREATE OR REPLACE TEMP MACRO _regstat_line_sums(y, x) AS {
    n: count(y), n_dropped: count(*) - count(y), x: favg(x), y: favg(y),
    sxx: (_regstat_spread(x)).ss, syy: (_regstat_spread(y)).ss, sxy: covar_pop(x, y) * count(y)
};

-- The least-squares line on one predictor.
CREATE OR REPLACE TEMP MACRO regstat_line(y, x) AS
    _regstat_line(_regstat_line_sums(_regstat_paired(y, x), _regstat_paired(x, y)));

-- A name as the query wrote it.
CREATE OR REPLACE TEMP MACRO _regstat_name(x) AS alias(any_value(x))[11:-2];

-- Counts, means and co-moments of x1, …, y, for `rs.from_state`. The inner macro is
-- declared first, because checking its body once per caller is slow.
CREATE OR REPLACE TEMP MACRO _regstat_moments
    (ok, y, x1) AS NULL::STRUCT(n BIGINT),
    (ok, y, x1, x2) AS NULL::STRUCT(n BIGINT),
    (ok, y, x1, x2, x3) AS NULL::STRUCT(n BIGINT),
    (ok, y, x1, x2, x3, x4) AS NULL::STRUCT(n BIGINT),
    (ok, y, x1, x2, x3, x4, x5) AS NULL::STRUCT(n BIGINT),
    (ok, y, x1, x2, x3, x4, x5, x6) AS NULL::STRUCT(n BIGINT),
    (ok, y, x1, x2, x3, x4, x5, x6, x7) AS NULL::STRUCT(n BIGINT),
    (ok, y, x1, x2, x3, x4, x5, x6, x7, x8) AS NULL::STRUCT(n BIGINT),
    (ok, y, x1, x2, x3, x4, x5, x6, x7, x8, x9) AS NULL::STRUCT(n BIGINT),
    (ok, y, x1, x2, x3, x4, x5, x6, x7, x8, x9, x10) AS NULL::STRUCT(n BIGINT),
    (ok, y, x1, x2, x3, x4, x5, x6, x7, x8, x9, x10, x11) AS NULL::STRUCT(n BIGINT),
    (ok, y, x1, x2, x3, x4, x5, x6, x7, x8, x9, x10, x11, x12) AS NULL::STRUCT(n BIGINT),
    (ok, y, x1, x2, x3, x4, x5, x6, x7, x8, x9, x10, x11, x12, x13) AS NULL::STRUCT(n BIGINT),
    (ok, y, x1, x2, x3, x4, x5, x6, x7, x8, x9, x10, x11, x12, x13, x14) AS NULL::STRUCT(n BIGINT),
    (ok, y, x1, x2, x3, x4, x5, x6, x7, x8, x9, x10, x11, x12, x13, x14, x15) AS NULL::STRUCT(n
        BIGINT),
    (ok, y, x1, x2, x3, x4, x5, x6, x7, x8, x9, x10, x11, x12, x13, x14, x15, x16) AS NULL::STRUCT(n
        BIGINT);
CREATE OR REPLACE TEMP MACRO regstat_state
    (y, x1) AS struct_insert(_regstat_moments(NOT (isnan(regstat_number(y)) OR
        isnan(regstat_number(x1))), regstat_number(y), regstat_number(x1)), response :=
        _regstat_name(y), terms := [_regstat_name(x1)]),
    (y, x1, x2) AS struct_insert(_regstat_moments(NOT (isnan(regstat_number(y)) OR
        isnan(regstat_number(x1)) OR isnan(regstat_number(x2))), regstat_number(y),
        regstat_number(x1), regstat_number(x2)), response := _regstat_name(y), terms :=
        [_regstat_name(x1), _regstat_name(x2)]),
    (y, x1, x2, x3) AS struct_insert(_regstat_moments(NOT (isnan(regstat_number(y)) OR
        isnan(regstat_number(x1)) OR isnan(regstat_number(x2)) OR isnan(regstat_number(x3))),
        regstat_number(y), regstat_number(x1), regstat_number(x2), regstat_number(x3)), response :=
        _regstat_name(y), terms := [_regstat_name(x1), _regstat_name(x2), _regstat_name(x3)]),
    (y, x1, x2, x3, x4) AS struct_insert(_regstat_moments(NOT (isnan(regstat_number(y)) OR
        isnan(regstat_number(x1)) OR isnan(regstat_number(x2)) OR isnan(regstat_number(x3)) OR
        isnan(regstat_number(x4))), regstat_number(y), regstat_number(x1), regstat_number(x2),
        regstat_number(x3), regstat_number(x4)), response := _regstat_name(y), terms :=
        [_regstat_name(x1), _regstat_name(x2), _regstat_name(x3), _regstat_name(x4)]),
    (y, x1, x2, x3, x4, x5) AS struct_insert(_regstat_moments(NOT (isnan(regstat_number(y)) OR
        isnan(regstat_number(x1)) OR isnan(regstat_number(x2)) OR isnan(regstat_number(x3)) OR
        isnan(regstat_number(x4)) OR isnan(regstat_number(x5))), regstat_number(y),
        regstat_number(x1), regstat_number(x2), regstat_number(x3), regstat_number(x4),
        regstat_number(x5)), response := _regstat_name(y), terms := [_regstat_name(x1),
        _regstat_name(x2), _regstat_name(x3), _regstat_name(x4), _regstat_name(x5)]),
    (y, x1, x2, x3, x4, x5, x6) AS struct_insert(_regstat_moments(NOT (isnan(regstat_number(y)) OR
        isnan(regstat_number(x1)) OR isnan(regstat_number(x2)) OR isnan(regstat_number(x3)) OR
        isnan(regstat_number(x4)) OR isnan(regstat_number(x5)) OR isnan(regstat_number(x6))),
        regstat_number(y), regstat_number(x1), regstat_number(x2), regstat_number(x3),
        regstat_number(x4), regstat_number(x5), regstat_number(x6)), response := _regstat_name(y),
        terms := [_regstat_name(x1), _regstat_name(x2), _regstat_name(x3), _regstat_name(x4),
        _regstat_name(x5), _regstat_name(x6)]),
    (y, x1, x2, x3, x4, x5, x6, x7) AS struct_insert(_regstat_moments(NOT (isnan(regstat_number(y))
        OR isnan(regstat_number(x1)) OR isnan(regstat_number(x2)) OR isnan(regstat_number(x3)) OR
        isnan(regstat_number(x4)) OR isnan(regstat_number(x5)) OR isnan(regstat_number(x6)) OR
        isnan(regstat_number(x7))), regstat_number(y), regstat_number(x1), regstat_number(x2),
        regstat_number(x3), regstat_number(x4), regstat_number(x5), regstat_number(x6),
        regstat_number(x7)), response := _regstat_name(y), terms := [_regstat_name(x1),
        _regstat_name(x2), _regstat_name(x3), _regstat_name(x4), _regstat_name(x5),
        _regstat_name(x6), _regstat_name(x7)]),
    (y, x1, x2, x3, x4, x5, x6, x7, x8) AS struct_insert(_regstat_moments(NOT
        (isnan(regstat_number(y)) OR isnan(regstat_number(x1)) OR isnan(regstat_number(x2)) OR
        isnan(regstat_number(x3)) OR isnan(regstat_number(x4)) OR isnan(regstat_number(x5)) OR
        isnan(regstat_number(x6)) OR isnan(regstat_number(x7)) OR isnan(regstat_number(x8))),
        regstat_number(y), regstat_number(x1), regstat_number(x2), regstat_number(x3),
        regstat_number(x4), regstat_number(x5), regstat_number(x6), regstat_number(x7),
        regstat_number(x8)), response := _regstat_name(y), terms := [_regstat_name(x1),
        _regstat_name(x2), _regstat_name(x3), _regstat_name(x4), _regstat_name(x5),
        _regstat_name(x6), _regstat_name(x7), _regstat_name(x8)]),
    (y, x1, x2, x3, x4, x5, x6, x7, x8, x9) AS struct_insert(_regstat_moments(NOT
        (isnan(regstat_number(y)) OR isnan(regstat_number(x1)) OR isnan(regstat_number(x2)) OR
        isnan(regstat_number(x3)) OR isnan(regstat_number(x4)) OR isnan(regstat_number(x5)) OR
        isnan(regstat_number(x6)) OR isnan(regstat_number(x7)) OR isnan(regstat_number(x8)) OR
        isnan(regstat_number(x9))), regstat_number(y), regstat_number(x1), regstat_number(x2),
        regstat_number(x3), regstat_number(x4), regstat_number(x5), regstat_number(x6),
        regstat_number(x7), regstat_number(x8), regstat_number(x9)), response := _regstat_name(y),
        terms := [_regstat_name(x1), _regstat_name(x2), _regstat_name(x3), _regstat_name(x4),
        _regstat_name(x5), _regstat_name(x6), _regstat_name(x7), _regstat_name(x8),
        _regstat_name(x9)]),
    (y, x1, x2, x3, x4, x5, x6, x7, x8, x9, x10) AS struct_insert(_regstat_moments(NOT
        (isnan(regstat_number(y)) OR isnan(regstat_number(x1)) OR isnan(regstat_number(x2)) OR
        isnan(regstat_number(x3)) OR isnan(regstat_number(x4)) OR isnan(regstat_number(x5)) OR
        isnan(regstat_number(x6)) OR isnan(regstat_number(x7)) OR isnan(regstat_number(x8)) OR
        isnan(regstat_number(x9)) OR isnan(regstat_number(x10))), regstat_number(y),
        regstat_number(x1), regstat_number(x2), regstat_number(x3), regstat_number(x4),
        regstat_number(x5), regstat_number(x6), regstat_number(x7), regstat_number(x8),
        regstat_number(x9), regstat_number(x10)), response := _regstat_name(y), terms :=
        [_regstat_name(x1), _regstat_name(x2), _regstat_name(x3), _regstat_name(x4),
        _regstat_name(x5), _regstat_name(x6), _regstat_name(x7), _regstat_name(x8),
        _regstat_name(x9), _regstat_name(x10)]),
    (y, x1, x2, x3, x4, x5, x6, x7, x8, x9, x10, x11) AS struct_insert(_regstat_moments(NOT
        (isnan(regstat_number(y)) OR isnan(regstat_number(x1)) OR isnan(regstat_number(x2)) OR
        isnan(regstat_number(x3)) OR isnan(regstat_number(x4)) OR isnan(regstat_number(x5)) OR
        isnan(regstat_number(x6)) OR isnan(regstat_number(x7)) OR isnan(regstat_number(x8)) OR
        isnan(regstat_number(x9)) OR isnan(regstat_number(x10)) OR isnan(regstat_number(x11))),
        regstat_number(y), regstat_number(x1), regstat_number(x2), regstat_number(x3),
        regstat_number(x4), regstat_number(x5), regstat_number(x6), regstat_number(x7),
        regstat_number(x8), regstat_number(x9), regstat_number(x10), regstat_number(x11)), response
        := _regstat_name(y), terms := [_regstat_name(x1), _regstat_name(x2), _regstat_name(x3),
        _regstat_name(x4), _regstat_name(x5), _regstat_name(x6), _regstat_name(x7),
        _regstat_name(x8), _regstat_name(x9), _regstat_name(x10), _regstat_name(x11)]),
    (y, x1, x2, x3, x4, x5, x6, x7, x8, x9, x10, x11, x12) AS struct_insert(_regstat_moments(NOT
        (isnan(regstat_number(y)) OR isnan(regstat_number(x1)) OR isnan(regstat_number(x2)) OR
        isnan(regstat_number(x3)) OR isnan(regstat_number(x4)) OR isnan(regstat_number(x5)) OR
        isnan(regstat_number(x6)) OR isnan(regstat_number(x7)) OR isnan(regstat_number(x8)) OR
        isnan(regstat_number(x9)) OR isnan(regstat_number(x10)) OR isnan(regstat_number(x11)) OR
        isnan(regstat_number(x12))), regstat_number(y), regstat_number(x1), regstat_number(x2),
        regstat_number(x3), regstat_number(x4), regstat_number(x5), regstat_number(x6),
        regstat_number(x7), regstat_number(x8), regstat_number(x9), regstat_number(x10),
        regstat_number(x11), regstat_number(x12)), response := _regstat_name(y), terms :=
        [_regstat_name(x1), _regstat_name(x2), _regstat_name(x3), _regstat_name(x4),
        _regstat_name(x5), _regstat_name(x6), _regstat_name(x7), _regstat_name(x8),
        _regstat_name(x9), _regstat_name(x10), _regstat_name(x11), _regstat_name(x12)]),
    (y, x1, x2, x3, x4, x5, x6, x7, x8, x9, x10, x11, x12, x13) AS
        struct_insert(_regstat_moments(NOT (isnan(regstat_number(y)) OR isnan(regstat_number(x1)) OR
        isnan(regstat_number(x2)) OR isnan(regstat_number(x3)) OR isnan(regstat_number(x4)) OR
        isnan(regstat_number(x5)) OR isnan(regstat_number(x6)) OR isnan(regstat_number(x7)) OR
        isnan(regstat_number(x8)) OR isnan(regstat_number(x9)) OR isnan(regstat_number(x10)) OR
        isnan(regstat_number(x11)) OR isnan(regstat_number(x12)) OR isnan(regstat_number(x13))),
        regstat_number(y), regstat_number(x1), regstat_number(x2), regstat_number(x3),
        regstat_number(x4), regstat_number(x5), regstat_number(x6), regstat_number(x7),
        regstat_number(x8), regstat_number(x9), regstat_number(x10), regstat_number(x11),
        regstat_number(x12), regstat_number(x13)), response := _regstat_name(y), terms :=
        [_regstat_name(x1), _regstat_name(x2), _regstat_name(x3), _regstat_name(x4),
        _regstat_name(x5), _regstat_name(x6), _regstat_name(x7), _regstat_name(x8),
        _regstat_name(x9), _regstat_name(x10), _regstat_name(x11), _regstat_name(x12),
        _regstat_name(x13)]),
    (y, x1, x2, x3, x4, x5, x6, x7, x8, x9, x10, x11, x12, x13, x14) AS
        struct_insert(_regstat_moments(NOT (isnan(regstat_number(y)) OR isnan(regstat_number(x1)) OR
        isnan(regstat_number(x2)) OR isnan(regstat_number(x3)) OR isnan(regstat_number(x4)) OR
        isnan(regstat_number(x5)) OR isnan(regstat_number(x6)) OR isnan(regstat_number(x7)) OR
        isnan(regstat_number(x8)) OR isnan(regstat_number(x9)) OR isnan(regstat_number(x10)) OR
        isnan(regstat_number(x11)) OR isnan(regstat_number(x12)) OR isnan(regstat_number(x13)) OR
        isnan(regstat_number(x14))), regstat_number(y), regstat_number(x1), regstat_number(x2),
        regstat_number(x3), regstat_number(x4), regstat_number(x5), regstat_number(x6),
        regstat_number(x7), regstat_number(x8), regstat_number(x9), regstat_number(x10),
        regstat_number(x11), regstat_number(x12), regstat_number(x13), regstat_number(x14)),
        response := _regstat_name(y), terms := [_regstat_name(x1), _regstat_name(x2),
        _regstat_name(x3), _regstat_name(x4), _regstat_name(x5), _regstat_name(x6),
        _regstat_name(x7), _regstat_name(x8), _regstat_name(x9), _regstat_name(x10),
        _regstat_name(x11), _regstat_name(x12), _regstat_name(x13), _regstat_name(x14)]),
    (y, x1, x2, x3, x4, x5, x6, x7, x8, x9, x10, x11, x12, x13, x14, x15) AS
        struct_insert(_regstat_moments(NOT (isnan(regstat_number(y)) OR isnan(regstat_number(x1)) OR
        isnan(regstat_number(x2)) OR isnan(regstat_number(x3)) OR isnan(regstat_number(x4)) OR
        isnan(regstat_number(x5)) OR isnan(regstat_number(x6)) OR isnan(regstat_number(x7)) OR
        isnan(regstat_number(x8)) OR isnan(regstat_number(x9)) OR isnan(regstat_number(x10)) OR
        isnan(regstat_number(x11)) OR isnan(regstat_number(x12)) OR isnan(regstat_number(x13)) OR
        isnan(regstat_number(x14)) OR isnan(regstat_number(x15))), regstat_number(y),
        regstat_number(x1), regstat_number(x2), regstat_number(x3), regstat_number(x4),
        regstat_number(x5), regstat_number(x6), regstat_number(x7), regstat_number(x8),
        regstat_number(x9), regstat_number(x10), regstat_number(x11), regstat_number(x12),
        regstat_number(x13), regstat_number(x14), regstat_number(x15)), response :=
        _regstat_name(y), terms := [_regstat_name(x1), _regstat_name(x2), _regstat_name(x3),
        _regstat_name(x4), _regstat_name(x5), _regstat_name(x6), _regstat_name(x7),
        _regstat_name(x8), _regstat_name(x9), _regstat_name(x10), _regstat_name(x11),
        _regstat_name(x12), _regstat_name(x13), _regstat_name(x14), _regstat_name(x15)]),
    (y, x1, x2, x3, x4, x5, x6, x7, x8, x9, x10, x11, x12, x13, x14, x15, x16) AS
        struct_insert(_regstat_moments(NOT (isnan(regstat_number(y)) OR isnan(regstat_number(x1)) OR
        isnan(regstat_number(x2)) OR isnan(regstat_number(x3)) OR isnan(regstat_number(x4)) OR
        isnan(regstat_number(x5)) OR isnan(regstat_number(x6)) OR isnan(regstat_number(x7)) OR
        isnan(regstat_number(x8)) OR isnan(regstat_number(x9)) OR isnan(regstat_number(x10)) OR
        isnan(regstat_number(x11)) OR isnan(regstat_number(x12)) OR isnan(regstat_number(x13)) OR
        isnan(regstat_number(x14)) OR isnan(regstat_number(x15)) OR isnan(regstat_number(x16))),
        regstat_number(y), regstat_number(x1), regstat_number(x2), regstat_number(x3),
        regstat_number(x4), regstat_number(x5), regstat_number(x6), regstat_number(x7),
        regstat_number(x8), regstat_number(x9), regstat_number(x10), regstat_number(x11),
        regstat_number(x12), regstat_number(x13), regstat_number(x14), regstat_number(x15),
        regstat_number(x16)), response := _regstat_name(y), terms := [_regstat_name(x1),
        _regstat_name(x2), _regstat_name(x3), _regstat_name(x4), _regstat_name(x5),
        _regstat_name(x6), _regstat_name(x7), _regstat_name(x8), _regstat_name(x9),
        _regstat_name(x10), _regstat_name(x11), _regstat_name(x12), _regstat_name(x13),
        _regstat_name(x14), _regstat_name(x15), _regstat_name(x16)]);
CREATE OR REPLACE TEMP MACRO _regstat_moments
    (ok, y, x1) AS {n: count(if(ok, y, NULL)), n_dropped: count(*) - count(if(ok, y, NULL)), means:
        [favg(if(ok, x1, NULL)), favg(if(ok, y, NULL))], covariances: [covar_pop(x1, if(ok, x1,
        NULL)), covar_pop(x1, if(ok, y, NULL)), covar_pop(y, if(ok, y, NULL))]},
    (ok, y, x1, x2) AS {n: count(if(ok, y, NULL)), n_dropped: count(*) - count(if(ok, y, NULL)),
        means: [favg(if(ok, x1, NULL)), favg(if(ok, x2, NULL)), favg(if(ok, y, NULL))], covariances:
        [covar_pop(x1, if(ok, x1, NULL)), covar_pop(x1, if(ok, x2, NULL)), covar_pop(x1, if(ok, y,
        NULL)), covar_pop(x2, if(ok, x2, NULL)), covar_pop(x2, if(ok, y, NULL)), covar_pop(y, if(ok,
        y, NULL))]},
    (ok, y, x1, x2, x3) AS {n: count(if(ok, y, NULL)), n_dropped: count(*) - count(if(ok, y, NULL)),
        means: [favg(if(ok, x1, NULL)), favg(if(ok, x2, NULL)), favg(if(ok, x3, NULL)), favg(if(ok,
        y, NULL))], covariances: [covar_pop(x1, if(ok, x1, NULL)), covar_pop(x1, if(ok, x2, NULL)),
        covar_pop(x1, if(ok, x3, NULL)), covar_pop(x1, if(ok, y, NULL)), covar_pop(x2, if(ok, x2,
        NULL)), covar_pop(x2, if(ok, x3, NULL)), covar_pop(x2, if(ok, y, NULL)), covar_pop(x3,
        if(ok, x3, NULL)), covar_pop(x3, if(ok, y, NULL)), covar_pop(y, if(ok, y, NULL))]},
    (ok, y, x1, x2, x3, x4) AS {n: count(if(ok, y, NULL)), n_dropped: count(*) - count(if(ok, y,
        NULL)), means: [favg(if(ok, x1, NULL)), favg(if(ok, x2, NULL)), favg(if(ok, x3, NULL)),
        favg(if(ok, x4, NULL)), favg(if(ok, y, NULL))], covariances: [covar_pop(x1, if(ok, x1,
        NULL)), covar_pop(x1, if(ok, x2, NULL)), covar_pop(x1, if(ok, x3, NULL)), covar_pop(x1,
        if(ok, x4, NULL)), covar_pop(x1, if(ok, y, NULL)), covar_pop(x2, if(ok, x2, NULL)),
        covar_pop(x2, if(ok, x3, NULL)), covar_pop(x2, if(ok, x4, NULL)), covar_pop(x2, if(ok, y,
        NULL)), covar_pop(x3, if(ok, x3, NULL)), covar_pop(x3, if(ok, x4, NULL)), covar_pop(x3,
        if(ok, y, NULL)), covar_pop(x4, if(ok, x4, NULL)), covar_pop(x4, if(ok, y, NULL)),
        covar_pop(y, if(ok, y, NULL))]},
    (ok, y, x1, x2, x3, x4, x5) AS {n: count(if(ok, y, NULL)), n_dropped: count(*) - count(if(ok, y,
        NULL)), means: [favg(if(ok, x1, NULL)), favg(if(ok, x2, NULL)), favg(if(ok, x3, NULL)),
        favg(if(ok, x4, NULL)), favg(if(ok, x5, NULL)), favg(if(ok, y, NULL))], covariances:
        [covar_pop(x1, if(ok, x1, NULL)), covar_pop(x1, if(ok, x2, NULL)), covar_pop(x1, if(ok, x3,
        NULL)), covar_pop(x1, if(ok, x4, NULL)), covar_pop(x1, if(ok, x5, NULL)), covar_pop(x1,
        if(ok, y, NULL)), covar_pop(x2, if(ok, x2, NULL)), covar_pop(x2, if(ok, x3, NULL)),
        covar_pop(x2, if(ok, x4, NULL)), covar_pop(x2, if(ok, x5, NULL)), covar_pop(x2, if(ok, y,
        NULL)), covar_pop(x3, if(ok, x3, NULL)), covar_pop(x3, if(ok, x4, NULL)), covar_pop(x3,
        if(ok, x5, NULL)), covar_pop(x3, if(ok, y, NULL)), covar_pop(x4, if(ok, x4, NULL)),
        covar_pop(x4, if(ok, x5, NULL)), covar_pop(x4, if(ok, y, NULL)), covar_pop(x5, if(ok, x5,
        NULL)), covar_pop(x5, if(ok, y, NULL)), covar_pop(y, if(ok, y, NULL))]},
    (ok, y, x1, x2, x3, x4, x5, x6) AS {n: count(if(ok, y, NULL)), n_dropped: count(*) -
        count(if(ok, y, NULL)), means: [favg(if(ok, x1, NULL)), favg(if(ok, x2, NULL)), favg(if(ok,
        x3, NULL)), favg(if(ok, x4, NULL)), favg(if(ok, x5, NULL)), favg(if(ok, x6, NULL)),
        favg(if(ok, y, NULL))], covariances: [covar_pop(x1, if(ok, x1, NULL)), covar_pop(x1, if(ok,
        x2, NULL)), covar_pop(x1, if(ok, x3, NULL)), covar_pop(x1, if(ok, x4, NULL)), covar_pop(x1,
        if(ok, x5, NULL)), covar_pop(x1, if(ok, x6, NULL)), covar_pop(x1, if(ok, y, NULL)),
        covar_pop(x2, if(ok, x2, NULL)), covar_pop(x2, if(ok, x3, NULL)), covar_pop(x2, if(ok, x4,
        NULL)), covar_pop(x2, if(ok, x5, NULL)), covar_pop(x2, if(ok, x6, NULL)), covar_pop(x2,
        if(ok, y, NULL)), covar_pop(x3, if(ok, x3, NULL)), covar_pop(x3, if(ok, x4, NULL)),
        covar_pop(x3, if(ok, x5, NULL)), covar_pop(x3, if(ok, x6, NULL)), covar_pop(x3, if(ok, y,
        NULL)), covar_pop(x4, if(ok, x4, NULL)), covar_pop(x4, if(ok, x5, NULL)), covar_pop(x4,
        if(ok, x6, NULL)), covar_pop(x4, if(ok, y, NULL)), covar_pop(x5, if(ok, x5, NULL)),
        covar_pop(x5, if(ok, x6, NULL)), covar_pop(x5, if(ok, y, NULL)), covar_pop(x6, if(ok, x6,
        NULL)), covar_pop(x6, if(ok, y, NULL)), covar_pop(y, if(ok, y, NULL))]},
    (ok, y, x1, x2, x3, x4, x5, x6, x7) AS {n: count(if(ok, y, NULL)), n_dropped: count(*) -
        count(if(ok, y, NULL)), means: [favg(if(ok, x1, NULL)), favg(if(ok, x2, NULL)), favg(if(ok,
        x3, NULL)), favg(if(ok, x4, NULL)), favg(if(ok, x5, NULL)), favg(if(ok, x6, NULL)),
        favg(if(ok, x7, NULL)), favg(if(ok, y, NULL))], covariances: [covar_pop(x1, if(ok, x1,
        NULL)), covar_pop(x1, if(ok, x2, NULL)), covar_pop(x1, if(ok, x3, NULL)), covar_pop(x1,
        if(ok, x4, NULL)), covar_pop(x1, if(ok, x5, NULL)), covar_pop(x1, if(ok, x6, NULL)),
        covar_pop(x1, if(ok, x7, NULL)), covar_pop(x1, if(ok, y, NULL)), covar_pop(x2, if(ok, x2,
        NULL)), covar_pop(x2, if(ok, x3, NULL)), covar_pop(x2, if(ok, x4, NULL)), covar_pop(x2,
        if(ok, x5, NULL)), covar_pop(x2, if(ok, x6, NULL)), covar_pop(x2, if(ok, x7, NULL)),
        covar_pop(x2, if(ok, y, NULL)), covar_pop(x3, if(ok, x3, NULL)), covar_pop(x3, if(ok, x4,
        NULL)), covar_pop(x3, if(ok, x5, NULL)), covar_pop(x3, if(ok, x6, NULL)), covar_pop(x3,
        if(ok, x7, NULL)), covar_pop(x3, if(ok, y, NULL)), covar_pop(x4, if(ok, x4, NULL)),
        covar_pop(x4, if(ok, x5, NULL)), covar_pop(x4, if(ok, x6, NULL)), covar_pop(x4, if(ok, x7,
        NULL)), covar_pop(x4, if(ok, y, NULL)), covar_pop(x5, if(ok, x5, NULL)), covar_pop(x5,
        if(ok, x6, NULL)), covar_pop(x5, if(ok, x7, NULL)), covar_pop(x5, if(ok, y, NULL)),
        covar_pop(x6, if(ok, x6, NULL)), covar_pop(x6, if(ok, x7, NULL)), covar_pop(x6, if(ok, y,
        NULL)), covar_pop(x7, if(ok, x7, NULL)), covar_pop(x7, if(ok, y, NULL)), covar_pop(y, if(ok,
        y, NULL))]},
    (ok, y, x1, x2, x3, x4, x5, x6, x7, x8) AS {n: count(if(ok, y, NULL)), n_dropped: count(*) -
        count(if(ok, y, NULL)), means: [favg(if(ok, x1, NULL)), favg(if(ok, x2, NULL)), favg(if(ok,
        x3, NULL)), favg(if(ok, x4, NULL)), favg(if(ok, x5, NULL)), favg(if(ok, x6, NULL)),
        favg(if(ok, x7, NULL)), favg(if(ok, x8, NULL)), favg(if(ok, y, NULL))], covariances:
        [covar_pop(x1, if(ok, x1, NULL)), covar_pop(x1, if(ok, x2, NULL)), covar_pop(x1, if(ok, x3,
        NULL)), covar_pop(x1, if(ok, x4, NULL)), covar_pop(x1, if(ok, x5, NULL)), covar_pop(x1,
        if(ok, x6, NULL)), covar_pop(x1, if(ok, x7, NULL)), covar_pop(x1, if(ok, x8, NULL)),
        covar_pop(x1, if(ok, y, NULL)), covar_pop(x2, if(ok, x2, NULL)), covar_pop(x2, if(ok, x3,
        NULL)), covar_pop(x2, if(ok, x4, NULL)), covar_pop(x2, if(ok, x5, NULL)), covar_pop(x2,
        if(ok, x6, NULL)), covar_pop(x2, if(ok, x7, NULL)), covar_pop(x2, if(ok, x8, NULL)),
        covar_pop(x2, if(ok, y, NULL)), covar_pop(x3, if(ok, x3, NULL)), covar_pop(x3, if(ok, x4,
        NULL)), covar_pop(x3, if(ok, x5, NULL)), covar_pop(x3, if(ok, x6, NULL)), covar_pop(x3,
        if(ok, x7, NULL)), covar_pop(x3, if(ok, x8, NULL)), covar_pop(x3, if(ok, y, NULL)),
        covar_pop(x4, if(ok, x4, NULL)), covar_pop(x4, if(ok, x5, NULL)), covar_pop(x4, if(ok, x6,
        NULL)), covar_pop(x4, if(ok, x7, NULL)), covar_pop(x4, if(ok, x8, NULL)), covar_pop(x4,
        if(ok, y, NULL)), covar_pop(x5, if(ok, x5, NULL)), covar_pop(x5, if(ok, x6, NULL)),
        covar_pop(x5, if(ok, x7, NULL)), covar_pop(x5, if(ok, x8, NULL)), covar_pop(x5, if(ok, y,
        NULL)), covar_pop(x6, if(ok, x6, NULL)), covar_pop(x6, if(ok, x7, NULL)), covar_pop(x6,
        if(ok, x8, NULL)), covar_pop(x6, if(ok, y, NULL)), covar_pop(x7, if(ok, x7, NULL)),
        covar_pop(x7, if(ok, x8, NULL)), covar_pop(x7, if(ok, y, NULL)), covar_pop(x8, if(ok, x8,
        NULL)), covar_pop(x8, if(ok, y, NULL)), covar_pop(y, if(ok, y, NULL))]},
    (ok, y, x1, x2, x3, x4, x5, x6, x7, x8, x9) AS {n: count(if(ok, y, NULL)), n_dropped: count(*) -
        count(if(ok, y, NULL)), means: [favg(if(ok, x1, NULL)), favg(if(ok, x2, NULL)), favg(if(ok,
        x3, NULL)), favg(if(ok, x4, NULL)), favg(if(ok, x5, NULL)), favg(if(ok, x6, NULL)),
        favg(if(ok, x7, NULL)), favg(if(ok, x8, NULL)), favg(if(ok, x9, NULL)), favg(if(ok, y,
        NULL))], covariances: [covar_pop(x1, if(ok, x1, NULL)), covar_pop(x1, if(ok, x2, NULL)),
        covar_pop(x1, if(ok, x3, NULL)), covar_pop(x1, if(ok, x4, NULL)), covar_pop(x1, if(ok, x5,
        NULL)), covar_pop(x1, if(ok, x6, NULL)), covar_pop(x1, if(ok, x7, NULL)), covar_pop(x1,
        if(ok, x8, NULL)), covar_pop(x1, if(ok, x9, NULL)), covar_pop(x1, if(ok, y, NULL)),
        covar_pop(x2, if(ok, x2, NULL)), covar_pop(x2, if(ok, x3, NULL)), covar_pop(x2, if(ok, x4,
        NULL)), covar_pop(x2, if(ok, x5, NULL)), covar_pop(x2, if(ok, x6, NULL)), covar_pop(x2,
        if(ok, x7, NULL)), covar_pop(x2, if(ok, x8, NULL)), covar_pop(x2, if(ok, x9, NULL)),
        covar_pop(x2, if(ok, y, NULL)), covar_pop(x3, if(ok, x3, NULL)), covar_pop(x3, if(ok, x4,
        NULL)), covar_pop(x3, if(ok, x5, NULL)), covar_pop(x3, if(ok, x6, NULL)), covar_pop(x3,
        if(ok, x7, NULL)), covar_pop(x3, if(ok, x8, NULL)), covar_pop(x3, if(ok, x9, NULL)),
        covar_pop(x3, if(ok, y, NULL)), covar_pop(x4, if(ok, x4, NULL)), covar_pop(x4, if(ok, x5,
        NULL)), covar_pop(x4, if(ok, x6, NULL)), covar_pop(x4, if(ok, x7, NULL)), covar_pop(x4,
        if(ok, x8, NULL)), covar_pop(x4, if(ok, x9, NULL)), covar_pop(x4, if(ok, y, NULL)),
        covar_pop(x5, if(ok, x5, NULL)), covar_pop(x5, if(ok, x6, NULL)), covar_pop(x5, if(ok, x7,
        NULL)), covar_pop(x5, if(ok, x8, NULL)), covar_pop(x5, if(ok, x9, NULL)), covar_pop(x5,
        if(ok, y, NULL)), covar_pop(x6, if(ok, x6, NULL)), covar_pop(x6, if(ok, x7, NULL)),
        covar_pop(x6, if(ok, x8, NULL)), covar_pop(x6, if(ok, x9, NULL)), covar_pop(x6, if(ok, y,
        NULL)), covar_pop(x7, if(ok, x7, NULL)), covar_pop(x7, if(ok, x8, NULL)), covar_pop(x7,
        if(ok, x9, NULL)), covar_pop(x7, if(ok, y, NULL)), covar_pop(x8, if(ok, x8, NULL)),
        covar_pop(x8, if(ok, x9, NULL)), covar_pop(x8, if(ok, y, NULL)), covar_pop(x9, if(ok, x9,
        NULL)), covar_pop(x9, if(ok, y, NULL)), covar_pop(y, if(ok, y, NULL))]},
    (ok, y, x1, x2, x3, x4, x5, x6, x7, x8, x9, x10) AS {n: count(if(ok, y, NULL)), n_dropped:
        count(*) - count(if(ok, y, NULL)), means: [favg(if(ok, x1, NULL)), favg(if(ok, x2, NULL)),
        favg(if(ok, x3, NULL)), favg(if(ok, x4, NULL)), favg(if(ok, x5, NULL)), favg(if(ok, x6,
        NULL)), favg(if(ok, x7, NULL)), favg(if(ok, x8, NULL)), favg(if(ok, x9, NULL)), favg(if(ok,
        x10, NULL)), favg(if(ok, y, NULL))], covariances: [covar_pop(x1, if(ok, x1, NULL)),
        covar_pop(x1, if(ok, x2, NULL)), covar_pop(x1, if(ok, x3, NULL)), covar_pop(x1, if(ok, x4,
        NULL)), covar_pop(x1, if(ok, x5, NULL)), covar_pop(x1, if(ok, x6, NULL)), covar_pop(x1,
        if(ok, x7, NULL)), covar_pop(x1, if(ok, x8, NULL)), covar_pop(x1, if(ok, x9, NULL)),
        covar_pop(x1, if(ok, x10, NULL)), covar_pop(x1, if(ok, y, NULL)), covar_pop(x2, if(ok, x2,
        NULL)), covar_pop(x2, if(ok, x3, NULL)), covar_pop(x2, if(ok, x4, NULL)), covar_pop(x2,
        if(ok, x5, NULL)), covar_pop(x2, if(ok, x6, NULL)), covar_pop(x2, if(ok, x7, NULL)),
        covar_pop(x2, if(ok, x8, NULL)), covar_pop(x2, if(ok, x9, NULL)), covar_pop(x2, if(ok, x10,
        NULL)), covar_pop(x2, if(ok, y, NULL)), covar_pop(x3, if(ok, x3, NULL)), covar_pop(x3,
        if(ok, x4, NULL)), covar_pop(x3, if(ok, x5, NULL)), covar_pop(x3, if(ok, x6, NULL)),
        covar_pop(x3, if(ok, x7, NULL)), covar_pop(x3, if(ok, x8, NULL)), covar_pop(x3, if(ok, x9,
        NULL)), covar_pop(x3, if(ok, x10, NULL)), covar_pop(x3, if(ok, y, NULL)), covar_pop(x4,
        if(ok, x4, NULL)), covar_pop(x4, if(ok, x5, NULL)), covar_pop(x4, if(ok, x6, NULL)),
        covar_pop(x4, if(ok, x7, NULL)), covar_pop(x4, if(ok, x8, NULL)), covar_pop(x4, if(ok, x9,
        NULL)), covar_pop(x4, if(ok, x10, NULL)), covar_pop(x4, if(ok, y, NULL)), covar_pop(x5,
        if(ok, x5, NULL)), covar_pop(x5, if(ok, x6, NULL)), covar_pop(x5, if(ok, x7, NULL)),
        covar_pop(x5, if(ok, x8, NULL)), covar_pop(x5, if(ok, x9, NULL)), covar_pop(x5, if(ok, x10,
        NULL)), covar_pop(x5, if(ok, y, NULL)), covar_pop(x6, if(ok, x6, NULL)), covar_pop(x6,
        if(ok, x7, NULL)), covar_pop(x6, if(ok, x8, NULL)), covar_pop(x6, if(ok, x9, NULL)),
        covar_pop(x6, if(ok, x10, NULL)), covar_pop(x6, if(ok, y, NULL)), covar_pop(x7, if(ok, x7,
        NULL)), covar_pop(x7, if(ok, x8, NULL)), covar_pop(x7, if(ok, x9, NULL)), covar_pop(x7,
        if(ok, x10, NULL)), covar_pop(x7, if(ok, y, NULL)), covar_pop(x8, if(ok, x8, NULL)),
        covar_pop(x8, if(ok, x9, NULL)), covar_pop(x8, if(ok, x10, NULL)), covar_pop(x8, if(ok, y,
        NULL)), covar_pop(x9, if(ok, x9, NULL)), covar_pop(x9, if(ok, x10, NULL)), covar_pop(x9,
        if(ok, y, NULL)), covar_pop(x10, if(ok, x10, NULL)), covar_pop(x10, if(ok, y, NULL)),
        covar_pop(y, if(ok, y, NULL))]},
    (ok, y, x1, x2, x3, x4, x5, x6, x7, x8, x9, x10, x11) AS {n: count(if(ok, y, NULL)), n_dropped:
        count(*) - count(if(ok, y, NULL)), means: [favg(if(ok, x1, NULL)), favg(if(ok, x2, NULL)),
        favg(if(ok, x3, NULL)), favg(if(ok, x4, NULL)), favg(if(ok, x5, NULL)), favg(if(ok, x6,
        NULL)), favg(if(ok, x7, NULL)), favg(if(ok, x8, NULL)), favg(if(ok, x9, NULL)), favg(if(ok,
        x10, NULL)), favg(if(ok, x11, NULL)), favg(if(ok, y, NULL))], covariances: [covar_pop(x1,
        if(ok, x1, NULL)), covar_pop(x1, if(ok, x2, NULL)), covar_pop(x1, if(ok, x3, NULL)),
        covar_pop(x1, if(ok, x4, NULL)), covar_pop(x1, if(ok, x5, NULL)), covar_pop(x1, if(ok, x6,
        NULL)), covar_pop(x1, if(ok, x7, NULL)), covar_pop(x1, if(ok, x8, NULL)), covar_pop(x1,
        if(ok, x9, NULL)), covar_pop(x1, if(ok, x10, NULL)), covar_pop(x1, if(ok, x11, NULL)),
        covar_pop(x1, if(ok, y, NULL)), covar_pop(x2, if(ok, x2, NULL)), covar_pop(x2, if(ok, x3,
        NULL)), covar_pop(x2, if(ok, x4, NULL)), covar_pop(x2, if(ok, x5, NULL)), covar_pop(x2,
        if(ok, x6, NULL)), covar_pop(x2, if(ok, x7, NULL)), covar_pop(x2, if(ok, x8, NULL)),
        covar_pop(x2, if(ok, x9, NULL)), covar_pop(x2, if(ok, x10, NULL)), covar_pop(x2, if(ok, x11,
        NULL)), covar_pop(x2, if(ok, y, NULL)), covar_pop(x3, if(ok, x3, NULL)), covar_pop(x3,
        if(ok, x4, NULL)), covar_pop(x3, if(ok, x5, NULL)), covar_pop(x3, if(ok, x6, NULL)),
        covar_pop(x3, if(ok, x7, NULL)), covar_pop(x3, if(ok, x8, NULL)), covar_pop(x3, if(ok, x9,
        NULL)), covar_pop(x3, if(ok, x10, NULL)), covar_pop(x3, if(ok, x11, NULL)), covar_pop(x3,
        if(ok, y, NULL)), covar_pop(x4, if(ok, x4, NULL)), covar_pop(x4, if(ok, x5, NULL)),
        covar_pop(x4, if(ok, x6, NULL)), covar_pop(x4, if(ok, x7, NULL)), covar_pop(x4, if(ok, x8,
        NULL)), covar_pop(x4, if(ok, x9, NULL)), covar_pop(x4, if(ok, x10, NULL)), covar_pop(x4,
        if(ok, x11, NULL)), covar_pop(x4, if(ok, y, NULL)), covar_pop(x5, if(ok, x5, NULL)),
        covar_pop(x5, if(ok, x6, NULL)), covar_pop(x5, if(ok, x7, NULL)), covar_pop(x5, if(ok, x8,
        NULL)), covar_pop(x5, if(ok, x9, NULL)), covar_pop(x5, if(ok, x10, NULL)), covar_pop(x5,
        if(ok, x11, NULL)), covar_pop(x5, if(ok, y, NULL)), covar_pop(x6, if(ok, x6, NULL)),
        covar_pop(x6, if(ok, x7, NULL)), covar_pop(x6, if(ok, x8, NULL)), covar_pop(x6, if(ok, x9,
        NULL)), covar_pop(x6, if(ok, x10, NULL)), covar_pop(x6, if(ok, x11, NULL)), covar_pop(x6,
        if(ok, y, NULL)), covar_pop(x7, if(ok, x7, NULL)), covar_pop(x7, if(ok, x8, NULL)),
        covar_pop(x7, if(ok, x9, NULL)), covar_pop(x7, if(ok, x10, NULL)), covar_pop(x7, if(ok, x11,
        NULL)), covar_pop(x7, if(ok, y, NULL)), covar_pop(x8, if(ok, x8, NULL)), covar_pop(x8,
        if(ok, x9, NULL)), covar_pop(x8, if(ok, x10, NULL)), covar_pop(x8, if(ok, x11, NULL)),
        covar_pop(x8, if(ok, y, NULL)), covar_pop(x9, if(ok, x9, NULL)), covar_pop(x9, if(ok, x10,
        NULL)), covar_pop(x9, if(ok, x11, NULL)), covar_pop(x9, if(ok, y, NULL)), covar_pop(x10,
        if(ok, x10, NULL)), covar_pop(x10, if(ok, x11, NULL)), covar_pop(x10, if(ok, y, NULL)),
        covar_pop(x11, if(ok, x11, NULL)), covar_pop(x11, if(ok, y, NULL)), covar_pop(y, if(ok, y,
        NULL))]},
    (ok, y, x1, x2, x3, x4, x5, x6, x7, x8, x9, x10, x11, x12) AS {n: count(if(ok, y, NULL)),
        n_dropped: count(*) - count(if(ok, y, NULL)), means: [favg(if(ok, x1, NULL)), favg(if(ok,
        x2, NULL)), favg(if(ok, x3, NULL)), favg(if(ok, x4, NULL)), favg(if(ok, x5, NULL)),
        favg(if(ok, x6, NULL)), favg(if(ok, x7, NULL)), favg(if(ok, x8, NULL)), favg(if(ok, x9,
        NULL)), favg(if(ok, x10, NULL)), favg(if(ok, x11, NULL)), favg(if(ok, x12, NULL)),
        favg(if(ok, y, NULL))], covariances: [covar_pop(x1, if(ok, x1, NULL)), covar_pop(x1, if(ok,
        x2, NULL)), covar_pop(x1, if(ok, x3, NULL)), covar_pop(x1, if(ok, x4, NULL)), covar_pop(x1,
        if(ok, x5, NULL)), covar_pop(x1, if(ok, x6, NULL)), covar_pop(x1, if(ok, x7, NULL)),
        covar_pop(x1, if(ok, x8, NULL)), covar_pop(x1, if(ok, x9, NULL)), covar_pop(x1, if(ok, x10,
        NULL)), covar_pop(x1, if(ok, x11, NULL)), covar_pop(x1, if(ok, x12, NULL)), covar_pop(x1,
        if(ok, y, NULL)), covar_pop(x2, if(ok, x2, NULL)), covar_pop(x2, if(ok, x3, NULL)),
        covar_pop(x2, if(ok, x4, NULL)), covar_pop(x2, if(ok, x5, NULL)), covar_pop(x2, if(ok, x6,
        NULL)), covar_pop(x2, if(ok, x7, NULL)), covar_pop(x2, if(ok, x8, NULL)), covar_pop(x2,
        if(ok, x9, NULL)), covar_pop(x2, if(ok, x10, NULL)), covar_pop(x2, if(ok, x11, NULL)),
        covar_pop(x2, if(ok, x12, NULL)), covar_pop(x2, if(ok, y, NULL)), covar_pop(x3, if(ok, x3,
        NULL)), covar_pop(x3, if(ok, x4, NULL)), covar_pop(x3, if(ok, x5, NULL)), covar_pop(x3,
        if(ok, x6, NULL)), covar_pop(x3, if(ok, x7, NULL)), covar_pop(x3, if(ok, x8, NULL)),
        covar_pop(x3, if(ok, x9, NULL)), covar_pop(x3, if(ok, x10, NULL)), covar_pop(x3, if(ok, x11,
        NULL)), covar_pop(x3, if(ok, x12, NULL)), covar_pop(x3, if(ok, y, NULL)), covar_pop(x4,
        if(ok, x4, NULL)), covar_pop(x4, if(ok, x5, NULL)), covar_pop(x4, if(ok, x6, NULL)),
        covar_pop(x4, if(ok, x7, NULL)), covar_pop(x4, if(ok, x8, NULL)), covar_pop(x4, if(ok, x9,
        NULL)), covar_pop(x4, if(ok, x10, NULL)), covar_pop(x4, if(ok, x11, NULL)), covar_pop(x4,
        if(ok, x12, NULL)), covar_pop(x4, if(ok, y, NULL)), covar_pop(x5, if(ok, x5, NULL)),
        covar_pop(x5, if(ok, x6, NULL)), covar_pop(x5, if(ok, x7, NULL)), covar_pop(x5, if(ok, x8,
        NULL)), covar_pop(x5, if(ok, x9, NULL)), covar_pop(x5, if(ok, x10, NULL)), covar_pop(x5,
        if(ok, x11, NULL)), covar_pop(x5, if(ok, x12, NULL)), covar_pop(x5, if(ok, y, NULL)),
        covar_pop(x6, if(ok, x6, NULL)), covar_pop(x6, if(ok, x7, NULL)), covar_pop(x6, if(ok, x8,
        NULL)), covar_pop(x6, if(ok, x9, NULL)), covar_pop(x6, if(ok, x10, NULL)), covar_pop(x6,
        if(ok, x11, NULL)), covar_pop(x6, if(ok, x12, NULL)), covar_pop(x6, if(ok, y, NULL)),
        covar_pop(x7, if(ok, x7, NULL)), covar_pop(x7, if(ok, x8, NULL)), covar_pop(x7, if(ok, x9,
        NULL)), covar_pop(x7, if(ok, x10, NULL)), covar_pop(x7, if(ok, x11, NULL)), covar_pop(x7,
        if(ok, x12, NULL)), covar_pop(x7, if(ok, y, NULL)), covar_pop(x8, if(ok, x8, NULL)),
        covar_pop(x8, if(ok, x9, NULL)), covar_pop(x8, if(ok, x10, NULL)), covar_pop(x8, if(ok, x11,
        NULL)), covar_pop(x8, if(ok, x12, NULL)), covar_pop(x8, if(ok, y, NULL)), covar_pop(x9,
        if(ok, x9, NULL)), covar_pop(x9, if(ok, x10, NULL)), covar_pop(x9, if(ok, x11, NULL)),
        covar_pop(x9, if(ok, x12, NULL)), covar_pop(x9, if(ok, y, NULL)), covar_pop(x10, if(ok, x10,
        NULL)), covar_pop(x10, if(ok, x11, NULL)), covar_pop(x10, if(ok, x12, NULL)), covar_pop(x10,
        if(ok, y, NULL)), covar_pop(x11, if(ok, x11, NULL)), covar_pop(x11, if(ok, x12, NULL)),
        covar_pop(x11, if(ok, y, NULL)), covar_pop(x12, if(ok, x12, NULL)), covar_pop(x12, if(ok, y,
        NULL)), covar_pop(y, if(ok, y, NULL))]},
    (ok, y, x1, x2, x3, x4, x5, x6, x7, x8, x9, x10, x11, x12, x13) AS {n: count(if(ok, y, NULL)),
        n_dropped: count(*) - count(if(ok, y, NULL)), means: [favg(if(ok, x1, NULL)), favg(if(ok,
        x2, NULL)), favg(if(ok, x3, NULL)), favg(if(ok, x4, NULL)), favg(if(ok, x5, NULL)),
        favg(if(ok, x6, NULL)), favg(if(ok, x7, NULL)), favg(if(ok, x8, NULL)), favg(if(ok, x9,
        NULL)), favg(if(ok, x10, NULL)), favg(if(ok, x11, NULL)), favg(if(ok, x12, NULL)),
        favg(if(ok, x13, NULL)), favg(if(ok, y, NULL))], covariances: [covar_pop(x1, if(ok, x1,
        NULL)), covar_pop(x1, if(ok, x2, NULL)), covar_pop(x1, if(ok, x3, NULL)), covar_pop(x1,
        if(ok, x4, NULL)), covar_pop(x1, if(ok, x5, NULL)), covar_pop(x1, if(ok, x6, NULL)),
        covar_pop(x1, if(ok, x7, NULL)), covar_pop(x1, if(ok, x8, NULL)), covar_pop(x1, if(ok, x9,
        NULL)), covar_pop(x1, if(ok, x10, NULL)), covar_pop(x1, if(ok, x11, NULL)), covar_pop(x1,
        if(ok, x12, NULL)), covar_pop(x1, if(ok, x13, NULL)), covar_pop(x1, if(ok, y, NULL)),
        covar_pop(x2, if(ok, x2, NULL)), covar_pop(x2, if(ok, x3, NULL)), covar_pop(x2, if(ok, x4,
        NULL)), covar_pop(x2, if(ok, x5, NULL)), covar_pop(x2, if(ok, x6, NULL)), covar_pop(x2,
        if(ok, x7, NULL)), covar_pop(x2, if(ok, x8, NULL)), covar_pop(x2, if(ok, x9, NULL)),
        covar_pop(x2, if(ok, x10, NULL)), covar_pop(x2, if(ok, x11, NULL)), covar_pop(x2, if(ok,
        x12, NULL)), covar_pop(x2, if(ok, x13, NULL)), covar_pop(x2, if(ok, y, NULL)), covar_pop(x3,
        if(ok, x3, NULL)), covar_pop(x3, if(ok, x4, NULL)), covar_pop(x3, if(ok, x5, NULL)),
        covar_pop(x3, if(ok, x6, NULL)), covar_pop(x3, if(ok, x7, NULL)), covar_pop(x3, if(ok, x8,
        NULL)), covar_pop(x3, if(ok, x9, NULL)), covar_pop(x3, if(ok, x10, NULL)), covar_pop(x3,
        if(ok, x11, NULL)), covar_pop(x3, if(ok, x12, NULL)), covar_pop(x3, if(ok, x13, NULL)),
        covar_pop(x3, if(ok, y, NULL)), covar_pop(x4, if(ok, x4, NULL)), covar_pop(x4, if(ok, x5,
        NULL)), covar_pop(x4, if(ok, x6, NULL)), covar_pop(x4, if(ok, x7, NULL)), covar_pop(x4,
        if(ok, x8, NULL)), covar_pop(x4, if(ok, x9, NULL)), covar_pop(x4, if(ok, x10, NULL)),
        covar_pop(x4, if(ok, x11, NULL)), covar_pop(x4, if(ok, x12, NULL)), covar_pop(x4, if(ok,
        x13, NULL)), covar_pop(x4, if(ok, y, NULL)), covar_pop(x5, if(ok, x5, NULL)), covar_pop(x5,
        if(ok, x6, NULL)), covar_pop(x5, if(ok, x7, NULL)), covar_pop(x5, if(ok, x8, NULL)),
        covar_pop(x5, if(ok, x9, NULL)), covar_pop(x5, if(ok, x10, NULL)), covar_pop(x5, if(ok, x11,
        NULL)), covar_pop(x5, if(ok, x12, NULL)), covar_pop(x5, if(ok, x13, NULL)), covar_pop(x5,
        if(ok, y, NULL)), covar_pop(x6, if(ok, x6, NULL)), covar_pop(x6, if(ok, x7, NULL)),
        covar_pop(x6, if(ok, x8, NULL)), covar_pop(x6, if(ok, x9, NULL)), covar_pop(x6, if(ok, x10,
        NULL)), covar_pop(x6, if(ok, x11, NULL)), covar_pop(x6, if(ok, x12, NULL)), covar_pop(x6,
        if(ok, x13, NULL)), covar_pop(x6, if(ok, y, NULL)), covar_pop(x7, if(ok, x7, NULL)),
        covar_pop(x7, if(ok, x8, NULL)), covar_pop(x7, if(ok, x9, NULL)), covar_pop(x7, if(ok, x10,
        NULL)), covar_pop(x7, if(ok, x11, NULL)), covar_pop(x7, if(ok, x12, NULL)), covar_pop(x7,
        if(ok, x13, NULL)), covar_pop(x7, if(ok, y, NULL)), covar_pop(x8, if(ok, x8, NULL)),
        covar_pop(x8, if(ok, x9, NULL)), covar_pop(x8, if(ok, x10, NULL)), covar_pop(x8, if(ok, x11,
        NULL)), covar_pop(x8, if(ok, x12, NULL)), covar_pop(x8, if(ok, x13, NULL)), covar_pop(x8,
        if(ok, y, NULL)), covar_pop(x9, if(ok, x9, NULL)), covar_pop(x9, if(ok, x10, NULL)),
        covar_pop(x9, if(ok, x11, NULL)), covar_pop(x9, if(ok, x12, NULL)), covar_pop(x9, if(ok,
        x13, NULL)), covar_pop(x9, if(ok, y, NULL)), covar_pop(x10, if(ok, x10, NULL)),
        covar_pop(x10, if(ok, x11, NULL)), covar_pop(x10, if(ok, x12, NULL)), covar_pop(x10, if(ok,
        x13, NULL)), covar_pop(x10, if(ok, y, NULL)), covar_pop(x11, if(ok, x11, NULL)),
        covar_pop(x11, if(ok, x12, NULL)), covar_pop(x11, if(ok, x13, NULL)), covar_pop(x11, if(ok,
        y, NULL)), covar_pop(x12, if(ok, x12, NULL)), covar_pop(x12, if(ok, x13, NULL)),
        covar_pop(x12, if(ok, y, NULL)), covar_pop(x13, if(ok, x13, NULL)), covar_pop(x13, if(ok, y,
        NULL)), covar_pop(y, if(ok, y, NULL))]},
    (ok, y, x1, x2, x3, x4, x5, x6, x7, x8, x9, x10, x11, x12, x13, x14) AS {n: count(if(ok, y,
        NULL)), n_dropped: count(*) - count(if(ok, y, NULL)), means: [favg(if(ok, x1, NULL)),
        favg(if(ok, x2, NULL)), favg(if(ok, x3, NULL)), favg(if(ok, x4, NULL)), favg(if(ok, x5,
        NULL)), favg(if(ok, x6, NULL)), favg(if(ok, x7, NULL)), favg(if(ok, x8, NULL)), favg(if(ok,
        x9, NULL)), favg(if(ok, x10, NULL)), favg(if(ok, x11, NULL)), favg(if(ok, x12, NULL)),
        favg(if(ok, x13, NULL)), favg(if(ok, x14, NULL)), favg(if(ok, y, NULL))], covariances:
        [covar_pop(x1, if(ok, x1, NULL)), covar_pop(x1, if(ok, x2, NULL)), covar_pop(x1, if(ok, x3,
        NULL)), covar_pop(x1, if(ok, x4, NULL)), covar_pop(x1, if(ok, x5, NULL)), covar_pop(x1,
        if(ok, x6, NULL)), covar_pop(x1, if(ok, x7, NULL)), covar_pop(x1, if(ok, x8, NULL)),
        covar_pop(x1, if(ok, x9, NULL)), covar_pop(x1, if(ok, x10, NULL)), covar_pop(x1, if(ok, x11,
        NULL)), covar_pop(x1, if(ok, x12, NULL)), covar_pop(x1, if(ok, x13, NULL)), covar_pop(x1,
        if(ok, x14, NULL)), covar_pop(x1, if(ok, y, NULL)), covar_pop(x2, if(ok, x2, NULL)),
        covar_pop(x2, if(ok, x3, NULL)), covar_pop(x2, if(ok, x4, NULL)), covar_pop(x2, if(ok, x5,
        NULL)), covar_pop(x2, if(ok, x6, NULL)), covar_pop(x2, if(ok, x7, NULL)), covar_pop(x2,
        if(ok, x8, NULL)), covar_pop(x2, if(ok, x9, NULL)), covar_pop(x2, if(ok, x10, NULL)),
        covar_pop(x2, if(ok, x11, NULL)), covar_pop(x2, if(ok, x12, NULL)), covar_pop(x2, if(ok,
        x13, NULL)), covar_pop(x2, if(ok, x14, NULL)), covar_pop(x2, if(ok, y, NULL)), covar_pop(x3,
        if(ok, x3, NULL)), covar_pop(x3, if(ok, x4, NULL)), covar_pop(x3, if(ok, x5, NULL)),
        covar_pop(x3, if(ok, x6, NULL)), covar_pop(x3, if(ok, x7, NULL)), covar_pop(x3, if(ok, x8,
        NULL)), covar_pop(x3, if(ok, x9, NULL)), covar_pop(x3, if(ok, x10, NULL)), covar_pop(x3,
        if(ok, x11, NULL)), covar_pop(x3, if(ok, x12, NULL)), covar_pop(x3, if(ok, x13, NULL)),
        covar_pop(x3, if(ok, x14, NULL)), covar_pop(x3, if(ok, y, NULL)), covar_pop(x4, if(ok, x4,
        NULL)), covar_pop(x4, if(ok, x5, NULL)), covar_pop(x4, if(ok, x6, NULL)), covar_pop(x4,
        if(ok, x7, NULL)), covar_pop(x4, if(ok, x8, NULL)), covar_pop(x4, if(ok, x9, NULL)),
        covar_pop(x4, if(ok, x10, NULL)), covar_pop(x4, if(ok, x11, NULL)), covar_pop(x4, if(ok,
        x12, NULL)), covar_pop(x4, if(ok, x13, NULL)), covar_pop(x4, if(ok, x14, NULL)),
        covar_pop(x4, if(ok, y, NULL)), covar_pop(x5, if(ok, x5, NULL)), covar_pop(x5, if(ok, x6,
        NULL)), covar_pop(x5, if(ok, x7, NULL)), covar_pop(x5, if(ok, x8, NULL)), covar_pop(x5,
        if(ok, x9, NULL)), covar_pop(x5, if(ok, x10, NULL)), covar_pop(x5, if(ok, x11, NULL)),
        covar_pop(x5, if(ok, x12, NULL)), covar_pop(x5, if(ok, x13, NULL)), covar_pop(x5, if(ok,
        x14, NULL)), covar_pop(x5, if(ok, y, NULL)), covar_pop(x6, if(ok, x6, NULL)), covar_pop(x6,
        if(ok, x7, NULL)), covar_pop(x6, if(ok, x8, NULL)), covar_pop(x6, if(ok, x9, NULL)),
        covar_pop(x6, if(ok, x10, NULL)), covar_pop(x6, if(ok, x11, NULL)), covar_pop(x6, if(ok,
        x12, NULL)), covar_pop(x6, if(ok, x13, NULL)), covar_pop(x6, if(ok, x14, NULL)),
        covar_pop(x6, if(ok, y, NULL)), covar_pop(x7, if(ok, x7, NULL)), covar_pop(x7, if(ok, x8,
        NULL)), covar_pop(x7, if(ok, x9, NULL)), covar_pop(x7, if(ok, x10, NULL)), covar_pop(x7,
        if(ok, x11, NULL)), covar_pop(x7, if(ok, x12, NULL)), covar_pop(x7, if(ok, x13, NULL)),
        covar_pop(x7, if(ok, x14, NULL)), covar_pop(x7, if(ok, y, NULL)), covar_pop(x8, if(ok, x8,
        NULL)), covar_pop(x8, if(ok, x9, NULL)), covar_pop(x8, if(ok, x10, NULL)), covar_pop(x8,
        if(ok, x11, NULL)), covar_pop(x8, if(ok, x12, NULL)), covar_pop(x8, if(ok, x13, NULL)),
        covar_pop(x8, if(ok, x14, NULL)), covar_pop(x8, if(ok, y, NULL)), covar_pop(x9, if(ok, x9,
        NULL)), covar_pop(x9, if(ok, x10, NULL)), covar_pop(x9, if(ok, x11, NULL)), covar_pop(x9,
        if(ok, x12, NULL)), covar_pop(x9, if(ok, x13, NULL)), covar_pop(x9, if(ok, x14, NULL)),
        covar_pop(x9, if(ok, y, NULL)), covar_pop(x10, if(ok, x10, NULL)), covar_pop(x10, if(ok,
        x11, NULL)), covar_pop(x10, if(ok, x12, NULL)), covar_pop(x10, if(ok, x13, NULL)),
        covar_pop(x10, if(ok, x14, NULL)), covar_pop(x10, if(ok, y, NULL)), covar_pop(x11, if(ok,
        x11, NULL)), covar_pop(x11, if(ok, x12, NULL)), covar_pop(x11, if(ok, x13, NULL)),
        covar_pop(x11, if(ok, x14, NULL)), covar_pop(x11, if(ok, y, NULL)), covar_pop(x12, if(ok,
        x12, NULL)), covar_pop(x12, if(ok, x13, NULL)), covar_pop(x12, if(ok, x14, NULL)),
        covar_pop(x12, if(ok, y, NULL)), covar_pop(x13, if(ok, x13, NULL)), covar_pop(x13, if(ok,
        x14, NULL)), covar_pop(x13, if(ok, y, NULL)), covar_pop(x14, if(ok, x14, NULL)),
        covar_pop(x14, if(ok, y, NULL)), covar_pop(y, if(ok, y, NULL))]},
    (ok, y, x1, x2, x3, x4, x5, x6, x7, x8, x9, x10, x11, x12, x13, x14, x15) AS {n: count(if(ok, y,
        NULL)), n_dropped: count(*) - count(if(ok, y, NULL)), means: [favg(if(ok, x1, NULL)),
        favg(if(ok, x2, NULL)), favg(if(ok, x3, NULL)), favg(if(ok, x4, NULL)), favg(if(ok, x5,
        NULL)), favg(if(ok, x6, NULL)), favg(if(ok, x7, NULL)), favg(if(ok, x8, NULL)), favg(if(ok,
        x9, NULL)), favg(if(ok, x10, NULL)), favg(if(ok, x11, NULL)), favg(if(ok, x12, NULL)),
        favg(if(ok, x13, NULL)), favg(if(ok, x14, NULL)), favg(if(ok, x15, NULL)), favg(if(ok, y,
        NULL))], covariances: [covar_pop(x1, if(ok, x1, NULL)), covar_pop(x1, if(ok, x2, NULL)),
        covar_pop(x1, if(ok, x3, NULL)), covar_pop(x1, if(ok, x4, NULL)), covar_pop(x1, if(ok, x5,
        NULL)), covar_pop(x1, if(ok, x6, NULL)), covar_pop(x1, if(ok, x7, NULL)), covar_pop(x1,
        if(ok, x8, NULL)), covar_pop(x1, if(ok, x9, NULL)), covar_pop(x1, if(ok, x10, NULL)),
        covar_pop(x1, if(ok, x11, NULL)), covar_pop(x1, if(ok, x12, NULL)), covar_pop(x1, if(ok,
        x13, NULL)), covar_pop(x1, if(ok, x14, NULL)), covar_pop(x1, if(ok, x15, NULL)),
        covar_pop(x1, if(ok, y, NULL)), covar_pop(x2, if(ok, x2, NULL)), covar_pop(x2, if(ok, x3,
        NULL)), covar_pop(x2, if(ok, x4, NULL)), covar_pop(x2, if(ok, x5, NULL)), covar_pop(x2,
        if(ok, x6, NULL)), covar_pop(x2, if(ok, x7, NULL)), covar_pop(x2, if(ok, x8, NULL)),
        covar_pop(x2, if(ok, x9, NULL)), covar_pop(x2, if(ok, x10, NULL)), covar_pop(x2, if(ok, x11,
        NULL)), covar_pop(x2, if(ok, x12, NULL)), covar_pop(x2, if(ok, x13, NULL)), covar_pop(x2,
        if(ok, x14, NULL)), covar_pop(x2, if(ok, x15, NULL)), covar_pop(x2, if(ok, y, NULL)),
        covar_pop(x3, if(ok, x3, NULL)), covar_pop(x3, if(ok, x4, NULL)), covar_pop(x3, if(ok, x5,
        NULL)), covar_pop(x3, if(ok, x6, NULL)), covar_pop(x3, if(ok, x7, NULL)), covar_pop(x3,
        if(ok, x8, NULL)), covar_pop(x3, if(ok, x9, NULL)), covar_pop(x3, if(ok, x10, NULL)),
        covar_pop(x3, if(ok, x11, NULL)), covar_pop(x3, if(ok, x12, NULL)), covar_pop(x3, if(ok,
        x13, NULL)), covar_pop(x3, if(ok, x14, NULL)), covar_pop(x3, if(ok, x15, NULL)),
        covar_pop(x3, if(ok, y, NULL)), covar_pop(x4, if(ok, x4, NULL)), covar_pop(x4, if(ok, x5,
        NULL)), covar_pop(x4, if(ok, x6, NULL)), covar_pop(x4, if(ok, x7, NULL)), covar_pop(x4,
        if(ok, x8, NULL)), covar_pop(x4, if(ok, x9, NULL)), covar_pop(x4, if(ok, x10, NULL)),
        covar_pop(x4, if(ok, x11, NULL)), covar_pop(x4, if(ok, x12, NULL)), covar_pop(x4, if(ok,
        x13, NULL)), covar_pop(x4, if(ok, x14, NULL)), covar_pop(x4, if(ok, x15, NULL)),
        covar_pop(x4, if(ok, y, NULL)), covar_pop(x5, if(ok, x5, NULL)), covar_pop(x5, if(ok, x6,
        NULL)), covar_pop(x5, if(ok, x7, NULL)), covar_pop(x5, if(ok, x8, NULL)), covar_pop(x5,
        if(ok, x9, NULL)), covar_pop(x5, if(ok, x10, NULL)), covar_pop(x5, if(ok, x11, NULL)),
        covar_pop(x5, if(ok, x12, NULL)), covar_pop(x5, if(ok, x13, NULL)), covar_pop(x5, if(ok,
        x14, NULL)), covar_pop(x5, if(ok, x15, NULL)), covar_pop(x5, if(ok, y, NULL)), covar_pop(x6,
        if(ok, x6, NULL)), covar_pop(x6, if(ok, x7, NULL)), covar_pop(x6, if(ok, x8, NULL)),
        covar_pop(x6, if(ok, x9, NULL)), covar_pop(x6, if(ok, x10, NULL)), covar_pop(x6, if(ok, x11,
        NULL)), covar_pop(x6, if(ok, x12, NULL)), covar_pop(x6, if(ok, x13, NULL)), covar_pop(x6,
        if(ok, x14, NULL)), covar_pop(x6, if(ok, x15, NULL)), covar_pop(x6, if(ok, y, NULL)),
        covar_pop(x7, if(ok, x7, NULL)), covar_pop(x7, if(ok, x8, NULL)), covar_pop(x7, if(ok, x9,
        NULL)), covar_pop(x7, if(ok, x10, NULL)), covar_pop(x7, if(ok, x11, NULL)), covar_pop(x7,
        if(ok, x12, NULL)), covar_pop(x7, if(ok, x13, NULL)), covar_pop(x7, if(ok, x14, NULL)),
        covar_pop(x7, if(ok, x15, NULL)), covar_pop(x7, if(ok, y, NULL)), covar_pop(x8, if(ok, x8,
        NULL)), covar_pop(x8, if(ok, x9, NULL)), covar_pop(x8, if(ok, x10, NULL)), covar_pop(x8,
        if(ok, x11, NULL)), covar_pop(x8, if(ok, x12, NULL)), covar_pop(x8, if(ok, x13, NULL)),
        covar_pop(x8, if(ok, x14, NULL)), covar_pop(x8, if(ok, x15, NULL)), covar_pop(x8, if(ok, y,
        NULL)), covar_pop(x9, if(ok, x9, NULL)), covar_pop(x9, if(ok, x10, NULL)), covar_pop(x9,
        if(ok, x11, NULL)), covar_pop(x9, if(ok, x12, NULL)), covar_pop(x9, if(ok, x13, NULL)),
        covar_pop(x9, if(ok, x14, NULL)), covar_pop(x9, if(ok, x15, NULL)), covar_pop(x9, if(ok, y,
        NULL)), covar_pop(x10, if(ok, x10, NULL)), covar_pop(x10, if(ok, x11, NULL)), covar_pop(x10,
        if(ok, x12, NULL)), covar_pop(x10, if(ok, x13, NULL)), covar_pop(x10, if(ok, x14, NULL)),
        covar_pop(x10, if(ok, x15, NULL)), covar_pop(x10, if(ok, y, NULL)), covar_pop(x11, if(ok,
        x11, NULL)), covar_pop(x11, if(ok, x12, NULL)), covar_pop(x11, if(ok, x13, NULL)),
        covar_pop(x11, if(ok, x14, NULL)), covar_pop(x11, if(ok, x15, NULL)), covar_pop(x11, if(ok,
        y, NULL)), covar_pop(x12, if(ok, x12, NULL)), covar_pop(x12, if(ok, x13, NULL)),
        covar_pop(x12, if(ok, x14, NULL)), covar_pop(x12, if(ok, x15, NULL)), covar_pop(x12, if(ok,
        y, NULL)), covar_pop(x13, if(ok, x13, NULL)), covar_pop(x13, if(ok, x14, NULL)),
        covar_pop(x13, if(ok, x15, NULL)), covar_pop(x13, if(ok, y, NULL)), covar_pop(x14, if(ok,
        x14, NULL)), covar_pop(x14, if(ok, x15, NULL)), covar_pop(x14, if(ok, y, NULL)),
        covar_pop(x15, if(ok, x15, NULL)), covar_pop(x15, if(ok, y, NULL)), covar_pop(y, if(ok, y,
        NULL))]},
    (ok, y, x1, x2, x3, x4, x5, x6, x7, x8, x9, x10, x11, x12, x13, x14, x15, x16) AS {n:
        count(if(ok, y, NULL)), n_dropped: count(*) - count(if(ok, y, NULL)), means: [favg(if(ok,
        x1, NULL)), favg(if(ok, x2, NULL)), favg(if(ok, x3, NULL)), favg(if(ok, x4, NULL)),
        favg(if(ok, x5, NULL)), favg(if(ok, x6, NULL)), favg(if(ok, x7, NULL)), favg(if(ok, x8,
        NULL)), favg(if(ok, x9, NULL)), favg(if(ok, x10, NULL)), favg(if(ok, x11, NULL)),
        favg(if(ok, x12, NULL)), favg(if(ok, x13, NULL)), favg(if(ok, x14, NULL)), favg(if(ok, x15,
        NULL)), favg(if(ok, x16, NULL)), favg(if(ok, y, NULL))], covariances: [covar_pop(x1, if(ok,
        x1, NULL)), covar_pop(x1, if(ok, x2, NULL)), covar_pop(x1, if(ok, x3, NULL)), covar_pop(x1,
        if(ok, x4, NULL)), covar_pop(x1, if(ok, x5, NULL)), covar_pop(x1, if(ok, x6, NULL)),
        covar_pop(x1, if(ok, x7, NULL)), covar_pop(x1, if(ok, x8, NULL)), covar_pop(x1, if(ok, x9,
        NULL)), covar_pop(x1, if(ok, x10, NULL)), covar_pop(x1, if(ok, x11, NULL)), covar_pop(x1,
        if(ok, x12, NULL)), covar_pop(x1, if(ok, x13, NULL)), covar_pop(x1, if(ok, x14, NULL)),
        covar_pop(x1, if(ok, x15, NULL)), covar_pop(x1, if(ok, x16, NULL)), covar_pop(x1, if(ok, y,
        NULL)), covar_pop(x2, if(ok, x2, NULL)), covar_pop(x2, if(ok, x3, NULL)), covar_pop(x2,
        if(ok, x4, NULL)), covar_pop(x2, if(ok, x5, NULL)), covar_pop(x2, if(ok, x6, NULL)),
        covar_pop(x2, if(ok, x7, NULL)), covar_pop(x2, if(ok, x8, NULL)), covar_pop(x2, if(ok, x9,
        NULL)), covar_pop(x2, if(ok, x10, NULL)), covar_pop(x2, if(ok, x11, NULL)), covar_pop(x2,
        if(ok, x12, NULL)), covar_pop(x2, if(ok, x13, NULL)), covar_pop(x2, if(ok, x14, NULL)),
        covar_pop(x2, if(ok, x15, NULL)), covar_pop(x2, if(ok, x16, NULL)), covar_pop(x2, if(ok, y,
        NULL)), covar_pop(x3, if(ok, x3, NULL)), covar_pop(x3, if(ok, x4, NULL)), covar_pop(x3,
        if(ok, x5, NULL)), covar_pop(x3, if(ok, x6, NULL)), covar_pop(x3, if(ok, x7, NULL)),
        covar_pop(x3, if(ok, x8, NULL)), covar_pop(x3, if(ok, x9, NULL)), covar_pop(x3, if(ok, x10,
        NULL)), covar_pop(x3, if(ok, x11, NULL)), covar_pop(x3, if(ok, x12, NULL)), covar_pop(x3,
        if(ok, x13, NULL)), covar_pop(x3, if(ok, x14, NULL)), covar_pop(x3, if(ok, x15, NULL)),
        covar_pop(x3, if(ok, x16, NULL)), covar_pop(x3, if(ok, y, NULL)), covar_pop(x4, if(ok, x4,
        NULL)), covar_pop(x4, if(ok, x5, NULL)), covar_pop(x4, if(ok, x6, NULL)), covar_pop(x4,
        if(ok, x7, NULL)), covar_pop(x4, if(ok, x8, NULL)), covar_pop(x4, if(ok, x9, NULL)),
        covar_pop(x4, if(ok, x10, NULL)), covar_pop(x4, if(ok, x11, NULL)), covar_pop(x4, if(ok,
        x12, NULL)), covar_pop(x4, if(ok, x13, NULL)), covar_pop(x4, if(ok, x14, NULL)),
        covar_pop(x4, if(ok, x15, NULL)), covar_pop(x4, if(ok, x16, NULL)), covar_pop(x4, if(ok, y,
        NULL)), covar_pop(x5, if(ok, x5, NULL)), covar_pop(x5, if(ok, x6, NULL)), covar_pop(x5,
        if(ok, x7, NULL)), covar_pop(x5, if(ok, x8, NULL)), covar_pop(x5, if(ok, x9, NULL)),
        covar_pop(x5, if(ok, x10, NULL)), covar_pop(x5, if(ok, x11, NULL)), covar_pop(x5, if(ok,
        x12, NULL)), covar_pop(x5, if(ok, x13, NULL)), covar_pop(x5, if(ok, x14, NULL)),
        covar_pop(x5, if(ok, x15, NULL)), covar_pop(x5, if(ok, x16, NULL)), covar_pop(x5, if(ok, y,
        NULL)), covar_pop(x6, if(ok, x6, NULL)), covar_pop(x6, if(ok, x7, NULL)), covar_pop(x6,
        if(ok, x8, NULL)), covar_pop(x6, if(ok, x9, NULL)), covar_pop(x6, if(ok, x10, NULL)),
        covar_pop(x6, if(ok, x11, NULL)), covar_pop(x6, if(ok, x12, NULL)), covar_pop(x6, if(ok,
        x13, NULL)), covar_pop(x6, if(ok, x14, NULL)), covar_pop(x6, if(ok, x15, NULL)),
        covar_pop(x6, if(ok, x16, NULL)), covar_pop(x6, if(ok, y, NULL)), covar_pop(x7, if(ok, x7,
        NULL)), covar_pop(x7, if(ok, x8, NULL)), covar_pop(x7, if(ok, x9, NULL)), covar_pop(x7,
        if(ok, x10, NULL)), covar_pop(x7, if(ok, x11, NULL)), covar_pop(x7, if(ok, x12, NULL)),
        covar_pop(x7, if(ok, x13, NULL)), covar_pop(x7, if(ok, x14, NULL)), covar_pop(x7, if(ok,
        x15, NULL)), covar_pop(x7, if(ok, x16, NULL)), covar_pop(x7, if(ok, y, NULL)), covar_pop(x8,
        if(ok, x8, NULL)), covar_pop(x8, if(ok, x9, NULL)), covar_pop(x8, if(ok, x10, NULL)),
        covar_pop(x8, if(ok, x11, NULL)), covar_pop(x8, if(ok, x12, NULL)), covar_pop(x8, if(ok,
        x13, NULL)), covar_pop(x8, if(ok, x14, NULL)), covar_pop(x8, if(ok, x15, NULL)),
        covar_pop(x8, if(ok, x16, NULL)), covar_pop(x8, if(ok, y, NULL)), covar_pop(x9, if(ok, x9,
        NULL)), covar_pop(x9, if(ok, x10, NULL)), covar_pop(x9, if(ok, x11, NULL)), covar_pop(x9,
        if(ok, x12, NULL)), covar_pop(x9, if(ok, x13, NULL)), covar_pop(x9, if(ok, x14, NULL)),
        covar_pop(x9, if(ok, x15, NULL)), covar_pop(x9, if(ok, x16, NULL)), covar_pop(x9, if(ok, y,
        NULL)), covar_pop(x10, if(ok, x10, NULL)), covar_pop(x10, if(ok, x11, NULL)), covar_pop(x10,
        if(ok, x12, NULL)), covar_pop(x10, if(ok, x13, NULL)), covar_pop(x10, if(ok, x14, NULL)),
        covar_pop(x10, if(ok, x15, NULL)), covar_pop(x10, if(ok, x16, NULL)), covar_pop(x10, if(ok,
        y, NULL)), covar_pop(x11, if(ok, x11, NULL)), covar_pop(x11, if(ok, x12, NULL)),
        covar_pop(x11, if(ok, x13, NULL)), covar_pop(x11, if(ok, x14, NULL)), covar_pop(x11, if(ok,
        x15, NULL)), covar_pop(x11, if(ok, x16, NULL)), covar_pop(x11, if(ok, y, NULL)),
        covar_pop(x12, if(ok, x12, NULL)), covar_pop(x12, if(ok, x13, NULL)), covar_pop(x12, if(ok,
        x14, NULL)), covar_pop(x12, if(ok, x15, NULL)), covar_pop(x12, if(ok, x16, NULL)),
        covar_pop(x12, if(ok, y, NULL)), covar_pop(x13, if(ok, x13, NULL)), covar_pop(x13, if(ok,
        x14, NULL)), covar_pop(x13, if(ok, x15, NULL)), covar_pop(x13, if(ok, x16, NULL)),
        covar_pop(x13, if(ok, y, NULL)), covar_pop(x14, if(ok, x14, NULL)), covar_pop(x14, if(ok,
        x15, NULL)), covar_pop(x14, if(ok, x16, NULL)), covar_pop(x14, if(ok, y, NULL)),
        covar_pop(x15, if(ok, x15, NULL)), covar_pop(x15, if(ok, x16, NULL)), covar_pop(x15, if(ok,
        y, NULL)), covar_pop(x16, if(ok, x16, NULL)), covar_pop(x16, if(ok, y, NULL)), covar_pop(y,
        if(ok, y, NULL))]};

-- Dates, timestamps and intervals count in days.
CREATE OR REPLACE TEMP MACRO _regstat_days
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
