-- polars_regstat's macros for DuckDB. They need no Python: in the shell, `.read regstat_stored.sql`.
-- They are stored in the current database, for its views and for later connections.
-- A row with NULL or NaN in any argument is left out, and what is undefined is NULL.
-- Written by `python -m polars_regstat.duckdb_api.plain`; make changes there.
--
-- A lambda over a list of one struct gives names to values, and each step of a chain adds some.
-- Fields are read as s['name'], because s.name could mean a column of a table called s.

-- Temporary macros of these names would hide the ones below while they are created.
DROP MACRO IF EXISTS temp.main._regstat_days;
DROP MACRO IF EXISTS temp.main.regstat_number;
DROP MACRO IF EXISTS temp.main._regstat_finite;
DROP MACRO IF EXISTS temp.main._regstat_root;
DROP MACRO IF EXISTS temp.main._regstat_ratio;
DROP MACRO IF EXISTS temp.main._regstat_paired;
DROP MACRO IF EXISTS temp.main._regstat_error;
DROP MACRO IF EXISTS temp.main._regstat_spread;
DROP MACRO IF EXISTS temp.main._regstat_name;
DROP MACRO IF EXISTS temp.main.regstat_state;
DROP MACRO IF EXISTS temp.main._regstat_moments;
DROP MACRO IF EXISTS temp.main._regstat_line;
DROP MACRO IF EXISTS temp.main._regstat_line_sums;
DROP MACRO IF EXISTS temp.main._regstat_given;
DROP MACRO IF EXISTS temp.main._regstat_or;
DROP MACRO IF EXISTS temp.main._regstat_weighted_spread;
DROP MACRO IF EXISTS temp.main._regstat_about_mean;
DROP MACRO IF EXISTS temp.main._regstat_sums;
DROP MACRO IF EXISTS temp.main._regstat_masked_sums;
DROP MACRO IF EXISTS temp.main._regstat_number_sums;
DROP MACRO IF EXISTS temp.main._regstat_score_sums;
DROP MACRO IF EXISTS temp.main._regstat_scores;
DROP MACRO IF EXISTS temp.main._regstat_r2_of;
DROP MACRO IF EXISTS temp.main._regstat_summary_of;
DROP MACRO IF EXISTS temp.main._regstat_coefficients_of;
DROP MACRO IF EXISTS temp.main._regstat_anova_of;
DROP MACRO IF EXISTS temp.main._regstat_log1p;
DROP MACRO IF EXISTS temp.main._regstat_log_beta;
DROP MACRO IF EXISTS temp.main._regstat_fraction;
DROP MACRO IF EXISTS temp.main._regstat_f_tail;
DROP MACRO IF EXISTS temp.main._regstat_t_critical;
DROP MACRO IF EXISTS temp.main._regstat_fit;
DROP MACRO IF EXISTS temp.main._regstat_at;
DROP MACRO IF EXISTS temp.main._regstat_crossed;
DROP MACRO IF EXISTS temp.main._regstat_swept;
DROP MACRO IF EXISTS temp.main._regstat_endless;

-- Declared here and defined at the end. DuckDB checks a macro's body when it is created, and
-- cannot choose among several typed overloads for an argument whose type is not known yet.
CREATE OR REPLACE MACRO _regstat_days(x) AS x::DOUBLE;

-- Any number as DOUBLE. With one typed overload, a misspelt column gets DuckDB's usual error.
CREATE OR REPLACE MACRO regstat_number (x DOUBLE) AS x::DOUBLE, (x) AS _regstat_days(x);

CREATE OR REPLACE MACRO _regstat_finite(x) AS CASE WHEN isfinite(x) THEN x END;
CREATE OR REPLACE MACRO _regstat_root(x) AS sqrt(CASE WHEN x < 0 THEN 0 ELSE x END);

-- Infinite for a positive number over 0, and NULL for 0 over 0, whatever DuckDB's settings are.
CREATE OR REPLACE MACRO _regstat_ratio(a, b) AS
    CASE WHEN b <> 0 THEN a / b WHEN b = 0 AND a <> 0 THEN sign(a) * 'infinity'::DOUBLE END;

-- `x` as a number, on the rows that have both it and `other`.
CREATE OR REPLACE MACRO _regstat_paired(x, other) AS
    CASE WHEN NOT (isnan(regstat_number(x)) OR isnan(regstat_number(other)))
    THEN regstat_number(x) END;

-- About how far rounding can take a one-pass sum of squares of `n` values near `size`.
CREATE OR REPLACE MACRO _regstat_error(ss, size, n) AS
    2.220446049250313e-16 / 2 * (1 + sqrt(n) / 8) * sqrt(ss) * (sqrt(ss) + abs(size) * sqrt(n));

-- The sum of squares about the mean, exactly 0 for a constant such as 0.1, and its error.
CREATE OR REPLACE MACRO _regstat_spread(x) AS [{
        n: count(x), variance: covar_pop(x, x), range: max(x) - min(x),
        size: greatest(abs(min(x)), abs(max(x)))
    }].list_transform(lambda s: struct_insert(s,
        ss := s['variance'] * s['n'] * (s['range'] > 8.881784197001252e-16 * s['size'])::INT))
    .list_transform(lambda s: {ss: s['ss'], error: _regstat_error(s['ss'], s['size'], s['n'])})[1];

-- A name as the query wrote it.
CREATE OR REPLACE MACRO _regstat_name(x) AS alias(any_value(x))[11:-2];
CREATE OR REPLACE MACRO regstat_state
    (y, x1 := NULL, x2 := NULL, x3 := NULL, x4 := NULL, x5 := NULL, x6 := NULL, x7 := NULL, x8 :=
        NULL, x9 := NULL, x10 := NULL, x11 := NULL, x12 := NULL, x13 := NULL, x14 := NULL, x15 :=
        NULL, x16 := NULL) AS NULL::STRUCT(n BIGINT);
CREATE OR REPLACE MACRO _regstat_moments
    (ok, y, x1 := NULL, x2 := NULL, x3 := NULL, x4 := NULL, x5 := NULL, x6 := NULL, x7 := NULL, x8
        := NULL, x9 := NULL, x10 := NULL, x11 := NULL, x12 := NULL, x13 := NULL, x14 := NULL, x15 :=
        NULL, x16 := NULL) AS NULL::STRUCT(n BIGINT);

CREATE OR REPLACE MACRO _regstat_line(sums) AS [sums]
    .list_transform(lambda s: struct_insert(s,
        valid := coalesce(isfinite(s['sxx'] + s['syy'] + s['sxy']), false),
        df_model := (s['sxx'] > 0)::BIGINT,
        slope := CASE WHEN s['sxx'] > 0 AND s['syy'] > 0 THEN s['sxy'] / s['sxx'] ELSE 0 END,
        x_error := _regstat_error(s['sxx'], s['x'], s['n']),
        y_error := _regstat_error(s['syy'], s['y'], s['n'])))
    .list_transform(lambda s: struct_insert(s,
        df_resid := s['n'] - 1 - s['df_model'],
        left_over := s['syy'] - s['slope'] * s['sxy'],
        noise := pow(sqrt(s['y_error']) + abs(s['slope']) * sqrt(s['x_error']), 2),
        has_total := s['valid'] AND s['y_error'] <= 1e-06 * s['syy'],
        has_model := s['valid'] AND s['y_error'] <= 1e-06 * s['syy']
            AND (s['x_error'] <= 1e-06 * s['sxx'] OR s['syy'] = 0)))
    .list_transform(lambda s: struct_insert(s,
        ss_model := CASE WHEN s['has_model'] THEN least(s['slope'] * s['sxy'], s['syy']) END,
        ss_resid := CASE
            WHEN NOT s['has_model'] THEN NULL
            WHEN s['df_resid'] = 0 OR s['left_over'] <= pow(3.0, 2) * s['noise'] THEN 0
            WHEN s['noise'] <= 1e-06 * s['left_over'] THEN s['left_over'] END))
    .list_transform(lambda s: {
        n: s['n'],
        n_dropped: s['n_dropped'],
        slope: CASE WHEN s['has_model'] AND s['sxx'] > 0 THEN s['slope'] END,
        intercept: CASE WHEN s['has_model'] THEN s['y'] - s['slope'] * s['x'] END,
        df_model: CASE WHEN s['has_model'] THEN s['df_model'] END,
        df_resid: CASE WHEN s['has_model'] THEN s['df_resid'] END,
        ss_model: s['ss_model'],
        ss_resid: s['ss_resid'],
        ss_total: CASE WHEN s['has_total'] THEN s['syy'] END,
        r2: CASE WHEN s['syy'] = 0 THEN NULL WHEN s['ss_resid'] = 0 THEN 1 ELSE s['ss_model'] / s['syy'] END,
        f: CASE WHEN s['syy'] > 0 AND s['sxx'] > 0 AND s['df_resid'] > 0
            THEN _regstat_ratio(s['ss_model'], s['ss_resid'] / s['df_resid']) END,
        fit_status: CASE
            WHEN s['n'] = 0 THEN 'no_data'
            WHEN NOT s['valid'] THEN 'invalid_value'
            WHEN s['n'] = 1 THEN 'too_few_rows'
            WHEN s['syy'] = 0 THEN 'constant_response'
            WHEN s['ss_resid'] IS NULL THEN 'ill_conditioned'
            WHEN s['df_resid'] = 0 THEN 'no_resid_df'
            WHEN s['sxx'] = 0 THEN 'rank_deficient'
            WHEN s['ss_resid'] = 0 THEN 'perfect_fit'
            ELSE 'ok' END
    })[1];

CREATE OR REPLACE MACRO _regstat_line_sums(y, x) AS {
    n: count(y), n_dropped: count(*) - count(y), x: favg(x), y: favg(y),
    sxx: _regstat_spread(x)['ss'], syy: _regstat_spread(y)['ss'], sxy: covar_pop(x, y) * count(y)
};

-- The least-squares line on one predictor.
CREATE OR REPLACE MACRO regstat_line(y, x) AS
    _regstat_line(_regstat_line_sums(_regstat_paired(y, x), _regstat_paired(x, y)));

-- An optional argument is a bare NULL unless it is given. DuckDB settles which as it plans.
CREATE OR REPLACE MACRO _regstat_given(x) AS typeof(any_value(x)) <> typeof(any_value(NULL));
CREATE OR REPLACE MACRO _regstat_or(x, otherwise) AS 
    CASE WHEN typeof(x) <> typeof(NULL) THEN regstat_number(x) ELSE otherwise END;

-- The weighted sum of squares about the weighted mean. With d = x - avg(x), the co-moments give
-- the means of w·d and w·d², which lose only as many digits as a plain variance does.
CREATE OR REPLACE MACRO _regstat_weighted_spread(x, w) AS [{
        plain: _regstat_spread(x), n: count(x), mean: favg(x), w: avg(w), most: max(w),
        first: covar_pop(w, x), second: covar_pop(w * x, x)
    }].list_transform(lambda s: {
        ss: CASE WHEN s['plain']['ss'] = 0 THEN 0
            ELSE s['n'] * (s['second'] - s['mean'] * s['first'] - s['first'] * s['first'] / s['w']) END,
        error: s['plain']['error'] * s['most']
    })[1];

-- That sum plus `more`, unless its error leaves that under six digits.
CREATE OR REPLACE MACRO _regstat_about_mean(x, w, weighted, more) AS [{
        spread: CASE WHEN weighted THEN _regstat_weighted_spread(x, w) ELSE _regstat_spread(x) END,
        more: more
    }].list_transform(lambda s:
        CASE WHEN s['spread']['error'] <= 1e-06 * (s['spread']['ss'] + s['more'])
        THEN s['spread']['ss'] + s['more'] END)[1];

-- All inputs are NULL on the rows that are left out, and `w` is NaN where it cannot be a weight.
CREATE OR REPLACE MACRO _regstat_sums(y, p, b, w, weighted, frequency, baseline) AS {
    n: CASE WHEN frequency THEN coalesce(_regstat_finite(sum(w))::BIGINT, count(y)) ELSE count(y) END,
    n_dropped: count(*) - count(y),
    weight: sum(w),
    baseline: baseline,
    size: sum(w * (abs(y) + abs(p) + abs(b))),
    resid: sum(w * (p - y) * (p - y)),
    total: CASE WHEN baseline THEN sum(w * (b - y) * (b - y))
        ELSE _regstat_about_mean(y, w, weighted, 0) END,
    model: CASE WHEN baseline THEN sum(w * (p - b) * (p - b))
        ELSE _regstat_about_mean(p, w, weighted, pow(sum(w * (p - y)), 2) / sum(w)) END,
    distance: sum(w * abs(p - y)),
    error: sum(w * (p - y))
};

CREATE OR REPLACE MACRO _regstat_masked_sums(ok, y, p, b, w, weighted, frequency, baseline) AS _regstat_sums(
    if(ok, y, NULL), if(ok, p, NULL), if(ok, b, NULL),
    if(ok, if(w < 0 OR (frequency AND w <> floor(w)), 'nan'::DOUBLE, w), NULL),
    weighted, frequency, baseline);

CREATE OR REPLACE MACRO _regstat_number_sums(y, p, b, w, weighted, frequency, baseline) AS _regstat_masked_sums(
    NOT (isnan(y) OR isnan(p) OR isnan(b) OR isnan(w) OR w = 0),
    y, p, b, w, weighted, frequency, baseline);

CREATE OR REPLACE MACRO _regstat_score_sums(y, pred, weights, weight_kind, baseline) AS _regstat_number_sums(
    regstat_number(y), regstat_number(pred), _regstat_or(baseline, 0), _regstat_or(weights, 1),
    _regstat_given(weights),
    CASE weight_kind WHEN 'frequency' THEN true WHEN 'precision' THEN false
        ELSE error('`weight_kind` must be ''precision'' or ''frequency''') END,
    _regstat_given(baseline));

CREATE OR REPLACE MACRO _regstat_scores(sums) AS [sums].list_transform(lambda s: {
    n: s['n'],
    n_dropped: s['n_dropped'],
    ss_model: _regstat_finite(s['model'] + 0 * s['resid']),
    ss_resid: _regstat_finite(s['resid']),
    ss_total: _regstat_finite(s['total'] + 0 * s['resid']),
    r2: _regstat_finite(1 - s['resid'] / nullif(s['total'], 0) + 0 * s['total']),
    rmse: sqrt(_regstat_finite(s['resid'] / s['weight'])),
    mae: _regstat_finite(s['distance'] / s['weight']),
    bias: _regstat_finite(s['error'] / s['weight']),
    fit_status: CASE
        WHEN s['n'] = 0 THEN 'no_data'
        WHEN NOT isfinite(s['resid'] + s['size'] + coalesce(s['total'] + s['model'], 0)) THEN 'invalid_value'
        WHEN s['n'] = 1 AND NOT s['baseline'] THEN 'too_few_rows'
        WHEN s['total'] = 0 THEN 'constant_response'
        WHEN s['total'] + s['model'] IS NULL THEN 'ill_conditioned'
        WHEN s['resid'] = 0 THEN 'perfect_fit'
        ELSE 'ok' END
})[1];

-- Scores of given predictions. A baseline's predictions take the place of the mean.
CREATE OR REPLACE MACRO regstat_score(y, pred, weights := NULL, weight_kind := 'precision', baseline := NULL) AS
    _regstat_scores(_regstat_score_sums(y, pred, weights, weight_kind, baseline));
CREATE OR REPLACE MACRO regstat_r2_score(y, pred, weights := NULL, weight_kind := 'precision', baseline := NULL) AS
    regstat_score(y, pred, weights, weight_kind, baseline)['r2'];
CREATE OR REPLACE MACRO regstat_ss_model(y, pred, weights := NULL, weight_kind := 'precision') AS
    regstat_score(y, pred, weights, weight_kind)['ss_model'];
CREATE OR REPLACE MACRO regstat_ss_resid(y, pred, weights := NULL, weight_kind := 'precision') AS
    regstat_score(y, pred, weights, weight_kind)['ss_resid'];
CREATE OR REPLACE MACRO regstat_ss_total(y, weights := NULL, weight_kind := 'precision') AS
    regstat_score(y, y, weights, weight_kind)['ss_total'];

-- Regressions on one to sixteen predictors, with an intercept.
CREATE OR REPLACE MACRO _regstat_r2_of(state) AS NULL;
CREATE OR REPLACE MACRO regstat_r2
    (y, x1) AS _regstat_r2_of(regstat_state(y, x1)),
    (y, x1, x2) AS _regstat_r2_of(regstat_state(y, x1, x2)),
    (y, x1, x2, x3) AS _regstat_r2_of(regstat_state(y, x1, x2, x3)),
    (y, x1, x2, x3, x4) AS _regstat_r2_of(regstat_state(y, x1, x2, x3, x4)),
    (y, x1, x2, x3, x4, x5) AS _regstat_r2_of(regstat_state(y, x1, x2, x3, x4, x5)),
    (y, x1, x2, x3, x4, x5, x6) AS _regstat_r2_of(regstat_state(y, x1, x2, x3, x4, x5, x6)),
    (y, x1, x2, x3, x4, x5, x6, x7) AS _regstat_r2_of(regstat_state(y, x1, x2, x3, x4, x5, x6, x7)),
    (y, x1, x2, x3, x4, x5, x6, x7, x8) AS _regstat_r2_of(regstat_state(y, x1, x2, x3, x4, x5, x6,
        x7, x8)),
    (y, x1, x2, x3, x4, x5, x6, x7, x8, x9) AS _regstat_r2_of(regstat_state(y, x1, x2, x3, x4, x5,
        x6, x7, x8, x9)),
    (y, x1, x2, x3, x4, x5, x6, x7, x8, x9, x10) AS _regstat_r2_of(regstat_state(y, x1, x2, x3, x4,
        x5, x6, x7, x8, x9, x10)),
    (y, x1, x2, x3, x4, x5, x6, x7, x8, x9, x10, x11) AS _regstat_r2_of(regstat_state(y, x1, x2, x3,
        x4, x5, x6, x7, x8, x9, x10, x11)),
    (y, x1, x2, x3, x4, x5, x6, x7, x8, x9, x10, x11, x12) AS _regstat_r2_of(regstat_state(y, x1,
        x2, x3, x4, x5, x6, x7, x8, x9, x10, x11, x12)),
    (y, x1, x2, x3, x4, x5, x6, x7, x8, x9, x10, x11, x12, x13) AS _regstat_r2_of(regstat_state(y,
        x1, x2, x3, x4, x5, x6, x7, x8, x9, x10, x11, x12, x13)),
    (y, x1, x2, x3, x4, x5, x6, x7, x8, x9, x10, x11, x12, x13, x14) AS
        _regstat_r2_of(regstat_state(y, x1, x2, x3, x4, x5, x6, x7, x8, x9, x10, x11, x12, x13,
        x14)),
    (y, x1, x2, x3, x4, x5, x6, x7, x8, x9, x10, x11, x12, x13, x14, x15) AS
        _regstat_r2_of(regstat_state(y, x1, x2, x3, x4, x5, x6, x7, x8, x9, x10, x11, x12, x13, x14,
        x15)),
    (y, x1, x2, x3, x4, x5, x6, x7, x8, x9, x10, x11, x12, x13, x14, x15, x16) AS
        _regstat_r2_of(regstat_state(y, x1, x2, x3, x4, x5, x6, x7, x8, x9, x10, x11, x12, x13, x14,
        x15, x16));
CREATE OR REPLACE MACRO _regstat_summary_of(state) AS NULL;
CREATE OR REPLACE MACRO regstat_summary
    (y, x1) AS _regstat_summary_of(regstat_state(y, x1)),
    (y, x1, x2) AS _regstat_summary_of(regstat_state(y, x1, x2)),
    (y, x1, x2, x3) AS _regstat_summary_of(regstat_state(y, x1, x2, x3)),
    (y, x1, x2, x3, x4) AS _regstat_summary_of(regstat_state(y, x1, x2, x3, x4)),
    (y, x1, x2, x3, x4, x5) AS _regstat_summary_of(regstat_state(y, x1, x2, x3, x4, x5)),
    (y, x1, x2, x3, x4, x5, x6) AS _regstat_summary_of(regstat_state(y, x1, x2, x3, x4, x5, x6)),
    (y, x1, x2, x3, x4, x5, x6, x7) AS _regstat_summary_of(regstat_state(y, x1, x2, x3, x4, x5, x6,
        x7)),
    (y, x1, x2, x3, x4, x5, x6, x7, x8) AS _regstat_summary_of(regstat_state(y, x1, x2, x3, x4, x5,
        x6, x7, x8)),
    (y, x1, x2, x3, x4, x5, x6, x7, x8, x9) AS _regstat_summary_of(regstat_state(y, x1, x2, x3, x4,
        x5, x6, x7, x8, x9)),
    (y, x1, x2, x3, x4, x5, x6, x7, x8, x9, x10) AS _regstat_summary_of(regstat_state(y, x1, x2, x3,
        x4, x5, x6, x7, x8, x9, x10)),
    (y, x1, x2, x3, x4, x5, x6, x7, x8, x9, x10, x11) AS _regstat_summary_of(regstat_state(y, x1,
        x2, x3, x4, x5, x6, x7, x8, x9, x10, x11)),
    (y, x1, x2, x3, x4, x5, x6, x7, x8, x9, x10, x11, x12) AS _regstat_summary_of(regstat_state(y,
        x1, x2, x3, x4, x5, x6, x7, x8, x9, x10, x11, x12)),
    (y, x1, x2, x3, x4, x5, x6, x7, x8, x9, x10, x11, x12, x13) AS
        _regstat_summary_of(regstat_state(y, x1, x2, x3, x4, x5, x6, x7, x8, x9, x10, x11, x12,
        x13)),
    (y, x1, x2, x3, x4, x5, x6, x7, x8, x9, x10, x11, x12, x13, x14) AS
        _regstat_summary_of(regstat_state(y, x1, x2, x3, x4, x5, x6, x7, x8, x9, x10, x11, x12, x13,
        x14)),
    (y, x1, x2, x3, x4, x5, x6, x7, x8, x9, x10, x11, x12, x13, x14, x15) AS
        _regstat_summary_of(regstat_state(y, x1, x2, x3, x4, x5, x6, x7, x8, x9, x10, x11, x12, x13,
        x14, x15)),
    (y, x1, x2, x3, x4, x5, x6, x7, x8, x9, x10, x11, x12, x13, x14, x15, x16) AS
        _regstat_summary_of(regstat_state(y, x1, x2, x3, x4, x5, x6, x7, x8, x9, x10, x11, x12, x13,
        x14, x15, x16));
CREATE OR REPLACE MACRO _regstat_coefficients_of(state) AS NULL;
CREATE OR REPLACE MACRO regstat_coefficients
    (y, x1) AS _regstat_coefficients_of(regstat_state(y, x1)),
    (y, x1, x2) AS _regstat_coefficients_of(regstat_state(y, x1, x2)),
    (y, x1, x2, x3) AS _regstat_coefficients_of(regstat_state(y, x1, x2, x3)),
    (y, x1, x2, x3, x4) AS _regstat_coefficients_of(regstat_state(y, x1, x2, x3, x4)),
    (y, x1, x2, x3, x4, x5) AS _regstat_coefficients_of(regstat_state(y, x1, x2, x3, x4, x5)),
    (y, x1, x2, x3, x4, x5, x6) AS _regstat_coefficients_of(regstat_state(y, x1, x2, x3, x4, x5,
        x6)),
    (y, x1, x2, x3, x4, x5, x6, x7) AS _regstat_coefficients_of(regstat_state(y, x1, x2, x3, x4, x5,
        x6, x7)),
    (y, x1, x2, x3, x4, x5, x6, x7, x8) AS _regstat_coefficients_of(regstat_state(y, x1, x2, x3, x4,
        x5, x6, x7, x8)),
    (y, x1, x2, x3, x4, x5, x6, x7, x8, x9) AS _regstat_coefficients_of(regstat_state(y, x1, x2, x3,
        x4, x5, x6, x7, x8, x9)),
    (y, x1, x2, x3, x4, x5, x6, x7, x8, x9, x10) AS _regstat_coefficients_of(regstat_state(y, x1,
        x2, x3, x4, x5, x6, x7, x8, x9, x10)),
    (y, x1, x2, x3, x4, x5, x6, x7, x8, x9, x10, x11) AS _regstat_coefficients_of(regstat_state(y,
        x1, x2, x3, x4, x5, x6, x7, x8, x9, x10, x11)),
    (y, x1, x2, x3, x4, x5, x6, x7, x8, x9, x10, x11, x12) AS
        _regstat_coefficients_of(regstat_state(y, x1, x2, x3, x4, x5, x6, x7, x8, x9, x10, x11,
        x12)),
    (y, x1, x2, x3, x4, x5, x6, x7, x8, x9, x10, x11, x12, x13) AS
        _regstat_coefficients_of(regstat_state(y, x1, x2, x3, x4, x5, x6, x7, x8, x9, x10, x11, x12,
        x13)),
    (y, x1, x2, x3, x4, x5, x6, x7, x8, x9, x10, x11, x12, x13, x14) AS
        _regstat_coefficients_of(regstat_state(y, x1, x2, x3, x4, x5, x6, x7, x8, x9, x10, x11, x12,
        x13, x14)),
    (y, x1, x2, x3, x4, x5, x6, x7, x8, x9, x10, x11, x12, x13, x14, x15) AS
        _regstat_coefficients_of(regstat_state(y, x1, x2, x3, x4, x5, x6, x7, x8, x9, x10, x11, x12,
        x13, x14, x15)),
    (y, x1, x2, x3, x4, x5, x6, x7, x8, x9, x10, x11, x12, x13, x14, x15, x16) AS
        _regstat_coefficients_of(regstat_state(y, x1, x2, x3, x4, x5, x6, x7, x8, x9, x10, x11, x12,
        x13, x14, x15, x16));
CREATE OR REPLACE MACRO _regstat_anova_of(state) AS NULL;
CREATE OR REPLACE MACRO regstat_anova
    (y, x1) AS _regstat_anova_of(regstat_state(y, x1)),
    (y, x1, x2) AS _regstat_anova_of(regstat_state(y, x1, x2)),
    (y, x1, x2, x3) AS _regstat_anova_of(regstat_state(y, x1, x2, x3)),
    (y, x1, x2, x3, x4) AS _regstat_anova_of(regstat_state(y, x1, x2, x3, x4)),
    (y, x1, x2, x3, x4, x5) AS _regstat_anova_of(regstat_state(y, x1, x2, x3, x4, x5)),
    (y, x1, x2, x3, x4, x5, x6) AS _regstat_anova_of(regstat_state(y, x1, x2, x3, x4, x5, x6)),
    (y, x1, x2, x3, x4, x5, x6, x7) AS _regstat_anova_of(regstat_state(y, x1, x2, x3, x4, x5, x6,
        x7)),
    (y, x1, x2, x3, x4, x5, x6, x7, x8) AS _regstat_anova_of(regstat_state(y, x1, x2, x3, x4, x5,
        x6, x7, x8)),
    (y, x1, x2, x3, x4, x5, x6, x7, x8, x9) AS _regstat_anova_of(regstat_state(y, x1, x2, x3, x4,
        x5, x6, x7, x8, x9)),
    (y, x1, x2, x3, x4, x5, x6, x7, x8, x9, x10) AS _regstat_anova_of(regstat_state(y, x1, x2, x3,
        x4, x5, x6, x7, x8, x9, x10)),
    (y, x1, x2, x3, x4, x5, x6, x7, x8, x9, x10, x11) AS _regstat_anova_of(regstat_state(y, x1, x2,
        x3, x4, x5, x6, x7, x8, x9, x10, x11)),
    (y, x1, x2, x3, x4, x5, x6, x7, x8, x9, x10, x11, x12) AS _regstat_anova_of(regstat_state(y, x1,
        x2, x3, x4, x5, x6, x7, x8, x9, x10, x11, x12)),
    (y, x1, x2, x3, x4, x5, x6, x7, x8, x9, x10, x11, x12, x13) AS
        _regstat_anova_of(regstat_state(y, x1, x2, x3, x4, x5, x6, x7, x8, x9, x10, x11, x12, x13)),
    (y, x1, x2, x3, x4, x5, x6, x7, x8, x9, x10, x11, x12, x13, x14) AS
        _regstat_anova_of(regstat_state(y, x1, x2, x3, x4, x5, x6, x7, x8, x9, x10, x11, x12, x13,
        x14)),
    (y, x1, x2, x3, x4, x5, x6, x7, x8, x9, x10, x11, x12, x13, x14, x15) AS
        _regstat_anova_of(regstat_state(y, x1, x2, x3, x4, x5, x6, x7, x8, x9, x10, x11, x12, x13,
        x14, x15)),
    (y, x1, x2, x3, x4, x5, x6, x7, x8, x9, x10, x11, x12, x13, x14, x15, x16) AS
        _regstat_anova_of(regstat_state(y, x1, x2, x3, x4, x5, x6, x7, x8, x9, x10, x11, x12, x13,
        x14, x15, x16));

CREATE OR REPLACE MACRO _regstat_log1p(x) AS CASE WHEN 1 + x = 1 THEN x ELSE ln(1 + x) * (x / ((1 + x) - 1)) END;

-- ln B(a, b) for a small b. For a large a, Stirling's series spares subtracting two huge numbers.
CREATE OR REPLACE MACRO _regstat_log_beta(a, b) AS lgamma(b) - CASE WHEN a < 1000 THEN lgamma(a + b) - lgamma(a)
    ELSE (a - 0.5) * _regstat_log1p(b / a) + b * ln(a + b) - b - b / (12 * a * (a + b)) END;

-- The continued fraction of the incomplete beta function (Abramowitz and Stegun 26.5.8), summed
-- from its far end. With one parameter small, this many terms give twelve digits.
CREATE OR REPLACE MACRO _regstat_fraction(x, a, b) AS [{x: x, a: a, b: b}].list_transform(lambda t:
    list_reduce(range(70, 0, -1)::DOUBLE[], lambda rest, m:
        1 - (t['a'] + m - 1) * (t['a'] + t['b'] + m - 1) * t['x'] / ((t['a'] + 2 * m - 2) * (t['a'] + 2 * m - 1))
            / (1 + m * (t['b'] - m) * t['x'] / ((t['a'] + 2 * m - 1) * (t['a'] + 2 * m)) / rest),
        1::DOUBLE))[1];

-- P(F > f). The smaller tail is summed directly, so that a tiny p keeps its digits.
CREATE OR REPLACE MACRO _regstat_f_tail(f, df1, df2) AS [{
        odds: f::DOUBLE * df1 / nullif(df2, 0), a: nullif(df2, 0) / 2, b: nullif(df1, 0) / 2
    }].list_transform(lambda s: struct_insert(s,
        upper := s['odds'] * (s['a'] + 1) > s['b'] + 1,
        density := CASE WHEN s['odds'] > 0 AND isfinite(s['odds']) THEN exp(s['b'] * ln(s['odds'])
            - (s['a'] + s['b']) * _regstat_log1p(s['odds']) - _regstat_log_beta(s['a'], s['b'])) END))
    .list_transform(lambda s: struct_insert(s, fraction := _regstat_fraction(
        if(s['upper'], 1, s['odds']) / (1 + s['odds']), if(s['upper'], s['a'], s['b']), if(s['upper'], s['b'], s['a']))))
    .list_transform(lambda s: CASE
        WHEN s['odds'] = 0 AND s['b'] > 0 THEN 1
        WHEN isinf(s['odds']) THEN 0
        WHEN s['upper'] THEN s['density'] / (s['a'] * s['fraction'])
        ELSE 1 - s['density'] / (s['b'] * s['fraction']) END)[1];

-- Half the width of a 95% interval, in standard errors: a rough value, then Newton's steps.
CREATE OR REPLACE MACRO _regstat_t_critical(df) AS [{df: nullif(df, 0)::DOUBLE}].list_transform(lambda u:
    list_reduce([0, 0, 0]::DOUBLE[], lambda q, step:
        q + (_regstat_f_tail(q * q, 1, u['df']) - 0.05) * sqrt(u['df']) / 2
            * exp((u['df'] + 1) / 2 * _regstat_log1p(q * q / u['df']) + _regstat_log_beta(u['df'] / 2, 0.5)),
        CASE WHEN u['df'] = 1 THEN 12.7 ELSE 1.96 + (2.37 + (2.82 + 3.4 / u['df']) / u['df']) / u['df'] END))[1];

CREATE OR REPLACE MACRO _regstat_fit(state) AS state;

CREATE OR REPLACE MACRO _regstat_r2_of(state) AS
    [_regstat_fit(state)].list_transform(lambda s: s['ss_model'] / nullif(s['ss_total'], 0))[1];

CREATE OR REPLACE MACRO _regstat_summary_of(state) AS [_regstat_fit(state)]
    .list_transform(lambda s: struct_insert(s,
        f := _regstat_ratio(s['ss_model'] / nullif(s['df_model'], 0), s['mse']),
        log_lik := -s['n'] / 2 * (ln(2 * pi() * nullif(s['ss_resid'], 0) / nullif(s['n'], 0)) + 1)))
    .list_transform(lambda s: {
        n: s['n'],
        n_dropped: s['n_dropped'],
        df_model: s['df_model'],
        df_resid: s['df_resid'],
        ss_model: s['ss_model'],
        ss_resid: s['ss_resid'],
        ss_total: s['ss_total'],
        r2: s['ss_model'] / nullif(s['ss_total'], 0),
        adj_r2: 1 - s['mse'] * (s['n'] - 1) / nullif(s['ss_total'], 0),
        sigma: sqrt(s['mse']),
        f: s['f'],
        p_value: _regstat_f_tail(s['f'], s['df_model'], s['df_resid']),
        log_lik: s['log_lik'],
        aic: 2 * (s['df_model'] + 2) - 2 * s['log_lik'],
        bic: ln(nullif(s['n'], 0)) * (s['df_model'] + 2) - 2 * s['log_lik'],
        fit_status: s['fit_status']
    })[1];

CREATE OR REPLACE MACRO _regstat_coefficients_of(state) AS [_regstat_fit(state)]
    .list_transform(lambda s: struct_insert(s, critical := _regstat_t_critical(s['df_resid'])))
    .list_transform(lambda s: s['estimates']
        .list_transform(lambda estimate, j: {
            j: j,
            estimate: if(s['trusted'] AND NOT s['lost'][j], estimate, NULL),
            unit: _regstat_root(s['variances'][j])
        })
        .list_transform(lambda t: struct_insert(t, error := t['unit'] * sqrt(s['mse']) + 0 * t['estimate']))
        .list_transform(lambda t: struct_insert(t, ratio := _regstat_ratio(
            if(t['error'] = 0 AND abs(t['estimate']) <= t['unit'] * s['resolution'], 0, t['estimate']), t['error'])))
        .list_transform(lambda t: {
            term: (['(Intercept)'] || s['terms'])[t['j']],
            estimate: t['estimate'],
            std_error: t['error'],
            t: t['ratio'],
            p_value: _regstat_f_tail(t['ratio'] * t['ratio'], 1, s['df_resid']),
            conf_low: t['estimate'] - s['critical'] * t['error'],
            conf_high: t['estimate'] + s['critical'] * t['error'],
            vif: if(t['j'] > 1, greatest(s['inflations'][t['j'] - 1], 1) + 0 * t['estimate'], NULL),
            reference: NULL::VARCHAR,
            fit_status: s['fit_status']
        }))[1];

-- Type II. A predictor adds nothing if it is aliased, or if an aliased one would take its place.
CREATE OR REPLACE MACRO _regstat_anova_of(state) AS [_regstat_fit(state)].list_transform(lambda s: s['kept']
    .list_transform(lambda kept, j: {j: j, df: CASE WHEN s['trusted'] THEN (kept AND NOT list_bool_or(
        s['kept'].list_transform(lambda other, c: NOT other AND
            abs(_regstat_at(s['a'], s['m'], j, c)) > s['swept']['floors'][c] * _regstat_root(s['spreads'][j])
    )))::BIGINT END})
    .list_transform(lambda t: struct_insert(t, gain := s['slopes'][t['j']] * (s['slopes'][t['j']] / s['spreads'][t['j']])))
    .list_transform(lambda t: struct_insert(t, ss := if(t['df'] > 0, if(t['gain'] <= s['least_sum'], 0, t['gain']), NULL)))
    .list_transform(lambda t: {
        term: s['terms'][t['j']],
        df: t['df'],
        ss: t['ss'],
        ms: t['ss'],
        f: _regstat_ratio(t['ss'], s['mse']),
        p_value: _regstat_f_tail(_regstat_ratio(t['ss'], s['mse']), 1, s['df_resid']),
        eta2: t['ss'] / nullif(s['ss_total'], 0),
        partial_eta2: t['ss'] / nullif(t['ss'] + s['ss_resid'], 0),
        omega2: (t['ss'] - s['mse']) / nullif(s['ss_total'] + s['mse'], 0),
        fit_status: s['fit_status']
    }) || [{
        term: 'Error', df: s['df_resid'], ss: s['ss_resid'], ms: s['mse'], f: NULL, p_value: NULL,
        eta2: NULL, partial_eta2: NULL, omega2: NULL, fit_status: s['fit_status']
    }])[1];

-- Row i and column j of a matrix of side m, which is held as one list.
CREATE OR REPLACE MACRO _regstat_at(matrix, m, i, j) AS matrix[(i - 1) * m + j];

-- The centred cross-products of x1, …, y, and what rounding may leave in each column's norm.
CREATE OR REPLACE MACRO _regstat_crossed(state) AS [state]
    .list_transform(lambda s: struct_insert(s, m := len(s['means']),
        valid := s['n'] > 0 AND isfinite(list_sum(s['means']) + list_sum(s['covariances']) * s['n'])))
    .list_transform(lambda s: struct_insert(s, sums := range(s['m'] * s['m'])
        .list_transform(lambda e: [least(e // s['m'], e % s['m']), greatest(e // s['m'], e % s['m'])])
        .list_transform(lambda e:
            if(s['valid'], s['n'] * s['covariances'][e[1] * s['m'] - e[1] * (e[1] + 1) // 2 + e[2] + 1], 0))))
    .list_transform(lambda s: struct_insert(s,
        norms := range(1, s['m'] + 1).list_transform(lambda j: sqrt(_regstat_at(s['sums'], s['m'], j, j)))))
    .list_transform(lambda s: struct_insert(s, sizes := s['norms']
        .list_transform(lambda norm, j: norm + if(s['valid'], abs(s['means'][j]), 0) * sqrt(s['n']))))
    .list_transform(lambda s: struct_insert(s,
        roundings := s['norms'].list_transform(lambda norm, j:
            1e-14 * (1 + sqrt(s['n']) / 32) * norm + 4.440892098500626e-16 * s['sizes'][j]),
        noises := s['norms'].list_transform(lambda norm, j:
            sqrt(2.220446049250313e-16 / 2 * (1 + sqrt(s['n']) / 8) * norm) * sqrt(s['sizes'][j]))))[1];

-- Sweep each predictor in turn, unless those before it explain it to within rounding. Then a swept
-- row holds coefficients, and minus the inverse; the last entry is the residual sum of squares.
CREATE OR REPLACE MACRO _regstat_swept(crossed) AS [crossed].list_transform(lambda s: struct_insert(s,
    swept := list_reduce(range(1, s['m'] + 1), lambda t, j: [{
            left_norm: _regstat_root(_regstat_at(t['a'], s['m'], j, j)),
            shares: t['kept'].list_transform(lambda kept, i: if(kept, abs(_regstat_at(t['a'], s['m'], i, j)), 0))
        }].list_transform(lambda u: struct_insert(u,
            noise := s['noises'][j] + list_dot_product(u['shares'], s['noises'][:j - 1]),
            inherited := list_dot_product(u['shares'], s['roundings'][:j - 1])))
        .list_transform(lambda u: struct_insert(u, floor := s['roundings'][j]
            + least(u['inherited'] + 3.0 * u['noise'], 0.01 * s['norms'][j])))
        .list_transform(lambda u: struct_insert(u,
            keep := u['left_norm'] > u['floor'] AND 1 + len(t['kept'].list_filter(lambda kept: kept)) < s['n'],
            d := nullif(_regstat_at(t['a'], s['m'], j, j), 0),
            line := t['a'][(j - 1) * s['m'] + 1:j * s['m']]))
        .list_transform(lambda u: {
            a: CASE WHEN NOT u['keep'] OR j = s['m'] THEN t['a'] ELSE t['a'].list_transform(lambda entry, e: CASE
                WHEN e = (j - 1) * s['m'] + j THEN -1 / u['d']
                WHEN j IN ((e - 1) // s['m'] + 1, (e - 1) % s['m'] + 1) THEN entry / u['d']
                ELSE entry - u['line'][(e - 1) // s['m'] + 1] * (u['line'][(e - 1) % s['m'] + 1] / u['d']) END) END,
            kept: t['kept'] || [u['keep']],
            floors: t['floors'] || [u['floor']],
            doubts: t['doubts'] || [if(u['keep'], pow(u['noise'] / u['left_norm'], 2), 0)],
            explained: t['explained'] + if(u['keep'] AND j < s['m'], u['line'][s['m']] * (u['line'][s['m']] / u['d']), 0),
            noise: u['noise']
        })[1],
        {
            a: s['sums'], kept: []::BOOLEAN[], floors: []::DOUBLE[], doubts: []::DOUBLE[],
            explained: 0::DOUBLE, noise: 0::DOUBLE
        })))[1];

-- The sums, estimates and status. What is left with under six digits is NULL.
CREATE OR REPLACE MACRO _regstat_fit(state) AS [_regstat_swept(_regstat_crossed(state))]
    .list_transform(lambda s: struct_insert(s,
        a := s['swept']['a'],
        kept := s['swept']['kept'][:-2],
        left_over := if(s['swept']['kept'][-1], s['swept']['a'][-1], 0),
        doubt := list_max(s['swept']['doubts'][:-2]),
        margin := 3.0 * s['swept']['noise']))
    .list_transform(lambda s: struct_insert(s,
        used := range(1, s['m']).list_filter(lambda j: s['kept'][j]),
        total := s['swept']['explained'] + s['left_over'],
        resolution := greatest(s['roundings'][-1], s['swept']['floors'][-1] - s['margin']) + s['margin'] * sqrt(s['doubt']),
        slopes := s['kept'].list_transform(lambda kept, j: if(kept, _regstat_at(s['a'], s['m'], j, s['m']), NULL)),
        spreads := s['kept'].list_transform(lambda kept, j: if(kept, -_regstat_at(s['a'], s['m'], j, j), NULL))))
    .list_transform(lambda s: struct_insert(s,
        constant := sqrt(s['total']) <= s['roundings'][-1],
        estimates := [s['means'][-1]
            - coalesce(list_sum(s['used'].list_transform(lambda j: s['slopes'][j] * s['means'][j])), 0)] || s['slopes'],
        variances := [1 / nullif(s['n'], 0) - coalesce(list_sum(s['used'].list_transform(lambda i:
            s['means'][i] * list_sum(s['used'].list_transform(lambda j:
                _regstat_at(s['a'], s['m'], i, j) * s['means'][j])))), 0)] || s['spreads'],
        inflations := s['spreads'].list_transform(lambda spread, j: spread * pow(s['norms'][j], 2))))
    .list_transform(lambda s: struct_insert(s,
        exact := s['left_over'] = 0 OR s['constant'],
        lost_total := NOT s['constant'] AND pow(s['noises'][-1], 2) > 1e-06 * s['total'],
        slip := if(list_max(s['inflations']) > 10000.0, sqrt(s['doubt']) * s['swept']['noise'], 0)))
    .list_transform(lambda s: struct_insert(s,
        trusted := s['valid'] AND NOT s['lost_total'] AND (s['constant'] OR s['doubt'] <= 1e-06),
        lost_resid := NOT s['exact'] AND s['swept']['doubts'][-1] > 1e-06,
        least_sum := CASE WHEN s['constant'] THEN 'infinity'::DOUBLE WHEN s['exact'] THEN pow(s['resolution'], 2)
            ELSE pow(1e-14, 2) * s['total'] END,
        lost := s['estimates'].list_transform(lambda estimate, j:
            coalesce(_regstat_root(s['variances'][j]) * s['slip'] > 1e-06 * abs(estimate), false))))
    .list_transform(lambda s: struct_insert(s,
        df_model := if(s['trusted'], len(s['used']), NULL),
        df_resid := if(s['trusted'], s['n'] - 1 - len(s['used']), NULL),
        ss_model := if(s['trusted'], if(s['swept']['explained'] <= s['least_sum'], 0, s['swept']['explained']), NULL),
        ss_resid := if(s['trusted'] AND NOT s['lost_resid'], if(s['exact'], 0, s['left_over']), NULL)))
    .list_transform(lambda s: struct_insert(s,
        ss_total := if(s['valid'] AND NOT s['lost_total'], if(s['constant'], 0, s['total']), NULL),
        mse := s['ss_resid'] / nullif(s['df_resid'], 0),
        fit_status := CASE
            WHEN s['n'] = 0 THEN 'no_data'
            WHEN NOT s['valid'] THEN 'invalid_value'
            WHEN s['n'] = 1 THEN 'too_few_rows'
            WHEN s['constant'] THEN 'constant_response'
            WHEN s['ss_resid'] IS NULL OR list_bool_or(s['lost']) THEN 'ill_conditioned'
            WHEN s['df_resid'] = 0 THEN 'no_resid_df'
            WHEN s['df_model'] < s['m'] - 1 THEN 'rank_deficient'
            WHEN s['exact'] THEN 'perfect_fit'
            ELSE 'ok' END))[1];

-- Counts, means and co-moments of x1, …, y, for `rs.from_state`.
CREATE OR REPLACE MACRO regstat_state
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
CREATE OR REPLACE MACRO _regstat_moments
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

-- Dates, timestamps and intervals count in days. An infinite date has no epoch.
CREATE OR REPLACE MACRO _regstat_endless(x, days) AS CASE WHEN isinf(x) THEN 'infinity'::DOUBLE ELSE days END;
CREATE OR REPLACE MACRO _regstat_days
    (x BOOLEAN) AS x::DOUBLE,
    (x DATE) AS _regstat_endless(x, epoch(x) / 86400),
    (x TIMESTAMP_NS) AS _regstat_endless(x::TIMESTAMP, epoch_ns(x) / 86400e9),
    (x TIMESTAMP_S) AS _regstat_endless(x::TIMESTAMP, epoch_us(x::TIMESTAMP) / 86400e6),
    (x TIMESTAMP_MS) AS _regstat_endless(x::TIMESTAMP, epoch_us(x::TIMESTAMP) / 86400e6),
    (x TIMESTAMP) AS _regstat_endless(x, epoch_us(x) / 86400e6),
    (x TIMESTAMPTZ) AS _regstat_endless(x, epoch_us(x) / 86400e6),
    (x TIME) AS epoch_us(x) / 86400e6,
    (x INTERVAL) AS epoch_us(x) / 86400e6,
    (x) AS error('regstat needs a number here, but "' || alias(x) || '" is ' || typeof(x)
        || '; cast it or, for a factor, use a formula in a regstat_*_by macro')::DOUBLE;
