-- An optional argument is a bare NULL unless it is given. DuckDB settles which as it plans.
$MACRO _regstat_given(x) AS typeof(any_value(x)) <> typeof(any_value(NULL));
$MACRO _regstat_or(x, otherwise) AS 
    CASE WHEN typeof(x) <> typeof(NULL) THEN regstat_number(x) ELSE otherwise END;

-- The weighted sum of squares about the weighted mean. With d = x - avg(x), the co-moments give
-- the means of w·d and w·d², which lose only as many digits as a plain variance does.
$MACRO _regstat_weighted_spread(x, w) AS [{
        plain: _regstat_spread(x), n: count(x), mean: favg(x), w: avg(w), most: max(w),
        first: covar_pop(w, x), second: covar_pop(w * x, x)
    }].list_transform(lambda s: {
        ss: CASE WHEN s.plain['ss'] = 0 THEN 0
            ELSE s.n * (s.second - s.mean * s.first - s.first * s.first / s.w) END,
        error: s.plain['error'] * s.most
    })[1];

-- That sum plus `more`, unless its error leaves that under six digits.
$MACRO _regstat_about_mean(x, w, weighted, more) AS [{
        spread: CASE WHEN weighted THEN _regstat_weighted_spread(x, w) ELSE _regstat_spread(x) END,
        more: more
    }].list_transform(lambda s:
        CASE WHEN s.spread['error'] <= $SIX_DIGITS * (s.spread['ss'] + s.more)
        THEN s.spread['ss'] + s.more END)[1];

-- All inputs are NULL on the rows that are left out, and `w` is NaN where it cannot be a weight.
$MACRO _regstat_sums(y, p, b, w, weighted, frequency, baseline) AS {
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

$MACRO _regstat_masked_sums(ok, y, p, b, w, weighted, frequency, baseline) AS _regstat_sums(
    if(ok, y, NULL), if(ok, p, NULL), if(ok, b, NULL),
    if(ok, if(w < 0 OR (frequency AND w <> floor(w)), 'nan'::DOUBLE, w), NULL),
    weighted, frequency, baseline);

$MACRO _regstat_number_sums(y, p, b, w, weighted, frequency, baseline) AS _regstat_masked_sums(
    NOT (isnan(y) OR isnan(p) OR isnan(b) OR isnan(w) OR w = 0),
    y, p, b, w, weighted, frequency, baseline);

$MACRO _regstat_score_sums(y, pred, weights, weight_kind, baseline) AS _regstat_number_sums(
    regstat_number(y), regstat_number(pred), _regstat_or(baseline, 0), _regstat_or(weights, 1),
    _regstat_given(weights),
    CASE weight_kind WHEN 'frequency' THEN true WHEN 'precision' THEN false
        ELSE error('`weight_kind` must be ''precision'' or ''frequency''') END,
    _regstat_given(baseline));

$MACRO _regstat_scores(sums) AS [sums].list_transform(lambda s: {
    n: s.n,
    n_dropped: s.n_dropped,
    ss_model: _regstat_finite(s.model + 0 * s.resid),
    ss_resid: _regstat_finite(s.resid),
    ss_total: _regstat_finite(s.total + 0 * s.resid),
    r2: _regstat_finite(1 - s.resid / nullif(s.total, 0) + 0 * s.total),
    rmse: sqrt(_regstat_finite(s.resid / s.weight)),
    mae: _regstat_finite(s.distance / s.weight),
    bias: _regstat_finite(s.error / s.weight),
    fit_status: CASE
        WHEN s.n = 0 THEN 'no_data'
        WHEN NOT isfinite(s.resid + s.size + coalesce(s.total + s.model, 0)) THEN 'invalid_value'
        WHEN s.n = 1 AND NOT s.baseline THEN 'too_few_rows'
        WHEN s.total = 0 THEN 'constant_response'
        WHEN s.total + s.model IS NULL THEN 'ill_conditioned'
        WHEN s.resid = 0 THEN 'perfect_fit'
        ELSE 'ok' END
})[1];

-- Scores of given predictions. A baseline's predictions take the place of the mean.
$MACRO regstat_score(y, pred, weights := NULL, weight_kind := 'precision', baseline := NULL) AS
    _regstat_scores(_regstat_score_sums(y, pred, weights, weight_kind, baseline));
$MACRO regstat_r2_score(y, pred, weights := NULL, weight_kind := 'precision', baseline := NULL) AS
    regstat_score(y, pred, weights, weight_kind, baseline)['r2'];
$MACRO regstat_ss_model(y, pred, weights := NULL, weight_kind := 'precision') AS
    regstat_score(y, pred, weights, weight_kind)['ss_model'];
$MACRO regstat_ss_resid(y, pred, weights := NULL, weight_kind := 'precision') AS
    regstat_score(y, pred, weights, weight_kind)['ss_resid'];
$MACRO regstat_ss_total(y, weights := NULL, weight_kind := 'precision') AS
    regstat_score(y, y, weights, weight_kind)['ss_total'];
