$MACRO _regstat_line(sums) AS [sums]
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
        has_total := s.valid AND s.y_error <= $SIX_DIGITS * s.syy,
        has_model := s.valid AND s.y_error <= $SIX_DIGITS * s.syy
            AND (s.x_error <= $SIX_DIGITS * s.sxx OR s.syy = 0)))
    .list_transform(lambda s: struct_insert(s,
        ss_model := CASE WHEN s.has_model THEN least(s.slope * s.sxy, s.syy) END,
        ss_resid := CASE
            WHEN NOT s.has_model THEN NULL
            WHEN s.df_resid = 0 OR s.left_over <= pow($ROUGH_MARGIN, 2) * s.noise THEN 0
            WHEN s.noise <= $SIX_DIGITS * s.left_over THEN s.left_over END))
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
            THEN _regstat_ratio(s.ss_model, s.ss_resid / s.df_resid) END,
        fit_status: CASE
            WHEN s.n = 0 THEN 'no_data'
            WHEN NOT s.valid THEN 'invalid_value'
            WHEN s.n = 1 THEN 'too_few_rows'
            WHEN s.syy = 0 THEN 'constant_response'
            WHEN s.ss_resid IS NULL THEN 'ill_conditioned'
            WHEN s.df_resid = 0 THEN 'no_resid_df'
            WHEN s.sxx = 0 THEN 'rank_deficient'
            WHEN s.ss_resid = 0 THEN 'perfect_fit'
            ELSE 'ok' END
    })[1];

$MACRO _regstat_line_sums(y, x) AS {
    n: count(y), n_dropped: count(*) - count(y), x: favg(x), y: favg(y),
    sxx: _regstat_spread(x)['ss'], syy: _regstat_spread(y)['ss'], sxy: covar_pop(x, y) * count(y)
};

-- The least-squares line on one predictor.
$MACRO regstat_line(y, x) AS
    _regstat_line(_regstat_line_sums(_regstat_paired(y, x), _regstat_paired(x, y)));
