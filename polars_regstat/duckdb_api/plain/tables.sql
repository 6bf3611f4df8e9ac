$MACRO _regstat_fit(state) AS state;

$MACRO _regstat_r2_of(state) AS
    [_regstat_fit(state)].list_transform(lambda s: s.ss_model / nullif(s.ss_total, 0))[1];

$MACRO _regstat_summary_of(state) AS [_regstat_fit(state)]
    .list_transform(lambda s: struct_insert(s,
        f := _regstat_ratio(s.ss_model / nullif(s.df_model, 0), s.mse),
        log_lik := -s.n / 2 * (ln(2 * pi() * nullif(s.ss_resid, 0) / nullif(s.n, 0)) + 1)))
    .list_transform(lambda s: {
        n: s.n,
        n_dropped: s.n_dropped,
        df_model: s.df_model,
        df_resid: s.df_resid,
        ss_model: s.ss_model,
        ss_resid: s.ss_resid,
        ss_total: s.ss_total,
        r2: s.ss_model / nullif(s.ss_total, 0),
        adj_r2: 1 - s.mse * (s.n - 1) / nullif(s.ss_total, 0),
        sigma: sqrt(s.mse),
        f: s.f,
        p_value: _regstat_f_tail(s.f, s.df_model, s.df_resid),
        log_lik: s.log_lik,
        aic: 2 * (s.df_model + 2) - 2 * s.log_lik,
        bic: ln(nullif(s.n, 0)) * (s.df_model + 2) - 2 * s.log_lik,
        fit_status: s.fit_status
    })[1];

$MACRO _regstat_coefficients_of(state) AS [_regstat_fit(state)]
    .list_transform(lambda s: struct_insert(s, critical := _regstat_t_critical(s.df_resid)))
    .list_transform(lambda s: s.estimates
        .list_transform(lambda estimate, j: {
            j: j,
            estimate: if(s.trusted AND NOT s.lost[j], estimate, NULL),
            unit: _regstat_root(s.variances[j])
        })
        .list_transform(lambda t: struct_insert(t, error := t.unit * sqrt(s.mse) + 0 * t.estimate))
        .list_transform(lambda t: struct_insert(t, ratio := _regstat_ratio(
            if(t.error = 0 AND abs(t.estimate) <= t.unit * s.resolution, 0, t.estimate), t.error)))
        .list_transform(lambda t: {
            term: (['(Intercept)'] || s.terms)[t.j],
            estimate: t.estimate,
            std_error: t.error,
            t: t.ratio,
            p_value: _regstat_f_tail(t.ratio * t.ratio, 1, s.df_resid),
            conf_low: t.estimate - s.critical * t.error,
            conf_high: t.estimate + s.critical * t.error,
            vif: if(t.j > 1, greatest(s.inflations[t.j - 1], 1) + 0 * t.estimate, NULL),
            reference: NULL::VARCHAR,
            fit_status: s.fit_status
        }))[1];

-- Type II. A predictor adds nothing if it is aliased, or if an aliased one would take its place.
$MACRO _regstat_anova_of(state) AS [_regstat_fit(state)].list_transform(lambda s: s.kept
    .list_transform(lambda kept, j: {j: j, df: CASE WHEN s.trusted THEN (kept AND NOT list_bool_or(
        s.kept.list_transform(lambda other, c: NOT other AND
            abs(_regstat_at(s.a, s.m, j, c)) > s.swept['floors'][c] * _regstat_root(s.spreads[j])
    )))::BIGINT END})
    .list_transform(lambda t: struct_insert(t, gain := s.slopes[t.j] * (s.slopes[t.j] / s.spreads[t.j])))
    .list_transform(lambda t: struct_insert(t, ss := if(t.df > 0, if(t.gain <= s.least_sum, 0, t.gain), NULL)))
    .list_transform(lambda t: {
        term: s.terms[t.j],
        df: t.df,
        ss: t.ss,
        ms: t.ss,
        f: _regstat_ratio(t.ss, s.mse),
        p_value: _regstat_f_tail(_regstat_ratio(t.ss, s.mse), 1, s.df_resid),
        eta2: t.ss / nullif(s.ss_total, 0),
        partial_eta2: t.ss / nullif(t.ss + s.ss_resid, 0),
        omega2: (t.ss - s.mse) / nullif(s.ss_total + s.mse, 0),
        fit_status: s.fit_status
    }) || [{
        term: 'Error', df: s.df_resid, ss: s.ss_resid, ms: s.mse, f: NULL, p_value: NULL,
        eta2: NULL, partial_eta2: NULL, omega2: NULL, fit_status: s.fit_status
    }])[1];
