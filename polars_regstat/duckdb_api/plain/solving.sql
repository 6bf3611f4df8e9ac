-- Row i and column j of a matrix of side m, which is held as one list.
$MACRO _regstat_at(matrix, m, i, j) AS matrix[(i - 1) * m + j];

-- The centred cross-products of x1, …, y, and what rounding may leave in each column's norm.
$MACRO _regstat_crossed(state) AS [state]
    .list_transform(lambda s: struct_insert(s, m := len(s.means),
        valid := s.n > 0 AND isfinite(list_sum(s.means) + list_sum(s.covariances) * s.n)))
    .list_transform(lambda s: struct_insert(s, sums := range(s.m * s.m)
        .list_transform(lambda e: [least(e // s.m, e % s.m), greatest(e // s.m, e % s.m)])
        .list_transform(lambda e:
            if(s.valid, s.n * s.covariances[e[1] * s.m - e[1] * (e[1] + 1) // 2 + e[2] + 1], 0))))
    .list_transform(lambda s: struct_insert(s,
        norms := range(1, s.m + 1).list_transform(lambda j: sqrt(_regstat_at(s.sums, s.m, j, j)))))
    .list_transform(lambda s: struct_insert(s, sizes := s.norms
        .list_transform(lambda norm, j: norm + if(s.valid, abs(s.means[j]), 0) * sqrt(s.n))))
    .list_transform(lambda s: struct_insert(s,
        roundings := s.norms.list_transform(lambda norm, j:
            $UPDATE_ROUNDING * (1 + sqrt(s.n) / 32) * norm + $INPUT_ROUNDING * s.sizes[j]),
        noises := s.norms.list_transform(lambda norm, j:
            sqrt($EPSILON / 2 * (1 + sqrt(s.n) / $DRIFT) * norm) * sqrt(s.sizes[j]))))[1];

-- Sweep each predictor in turn, unless those before it explain it to within rounding. Then a swept
-- row holds coefficients, and minus the inverse; the last entry is the residual sum of squares.
$MACRO _regstat_swept(crossed) AS [crossed].list_transform(lambda s: struct_insert(s,
    swept := list_reduce(range(1, s.m + 1), lambda t, j: [{
            left_norm: _regstat_root(_regstat_at(t.a, s.m, j, j)),
            shares: t.kept.list_transform(lambda kept, i: if(kept, abs(_regstat_at(t.a, s.m, i, j)), 0))
        }].list_transform(lambda u: struct_insert(u,
            noise := s.noises[j] + list_dot_product(u.shares, s.noises[:j - 1]),
            inherited := list_dot_product(u.shares, s.roundings[:j - 1])))
        .list_transform(lambda u: struct_insert(u, floor := s.roundings[j]
            + least(u.inherited + $ROUGH_MARGIN * u.noise, $MAX_INHERITED_ROUGH * s.norms[j])))
        .list_transform(lambda u: struct_insert(u,
            keep := u.left_norm > u.floor AND 1 + len(t.kept.list_filter(lambda kept: kept)) < s.n,
            d := nullif(_regstat_at(t.a, s.m, j, j), 0),
            line := t.a[(j - 1) * s.m + 1:j * s.m]))
        .list_transform(lambda u: {
            a: CASE WHEN NOT u.keep OR j = s.m THEN t.a ELSE t.a.list_transform(lambda entry, e: CASE
                WHEN e = (j - 1) * s.m + j THEN -1 / u.d
                WHEN j IN ((e - 1) // s.m + 1, (e - 1) % s.m + 1) THEN entry / u.d
                ELSE entry - u.line[(e - 1) // s.m + 1] * (u.line[(e - 1) % s.m + 1] / u.d) END) END,
            kept: t.kept || [u.keep],
            floors: t.floors || [u.floor],
            doubts: t.doubts || [if(u.keep, pow(u.noise / u.left_norm, 2), 0)],
            explained: t.explained + if(u.keep AND j < s.m, u.line[s.m] * (u.line[s.m] / u.d), 0),
            noise: u.noise
        })[1],
        {
            a: s.sums, kept: []::BOOLEAN[], floors: []::DOUBLE[], doubts: []::DOUBLE[],
            explained: 0::DOUBLE, noise: 0::DOUBLE
        })))[1];

-- The sums, estimates and status. What is left with under six digits is NULL.
$MACRO _regstat_fit(state) AS [_regstat_swept(_regstat_crossed(state))]
    .list_transform(lambda s: struct_insert(s,
        a := s.swept['a'],
        kept := s.swept['kept'][:-2],
        left_over := if(s.swept['kept'][-1], s.swept['a'][-1], 0),
        doubt := list_max(s.swept['doubts'][:-2]),
        margin := $ROUGH_MARGIN * s.swept['noise']))
    .list_transform(lambda s: struct_insert(s,
        used := range(1, s.m).list_filter(lambda j: s.kept[j]),
        total := s.swept['explained'] + s.left_over,
        resolution := greatest(s.roundings[-1], s.swept['floors'][-1] - s.margin) + s.margin * sqrt(s.doubt),
        slopes := s.kept.list_transform(lambda kept, j: if(kept, _regstat_at(s.a, s.m, j, s.m), NULL)),
        spreads := s.kept.list_transform(lambda kept, j: if(kept, -_regstat_at(s.a, s.m, j, j), NULL))))
    .list_transform(lambda s: struct_insert(s,
        constant := sqrt(s.total) <= s.roundings[-1],
        estimates := [s.means[-1]
            - coalesce(list_sum(s.used.list_transform(lambda j: s.slopes[j] * s.means[j])), 0)] || s.slopes,
        variances := [1 / nullif(s.n, 0) - coalesce(list_sum(s.used.list_transform(lambda i:
            s.means[i] * list_sum(s.used.list_transform(lambda j:
                _regstat_at(s.a, s.m, i, j) * s.means[j])))), 0)] || s.spreads,
        inflations := s.spreads.list_transform(lambda spread, j: spread * pow(s.norms[j], 2))))
    .list_transform(lambda s: struct_insert(s,
        exact := s.left_over = 0 OR s.constant,
        lost_total := NOT s.constant AND pow(s.noises[-1], 2) > $SIX_DIGITS * s.total,
        slip := if(list_max(s.inflations) > $COLLINEAR, sqrt(s.doubt) * s.swept['noise'], 0)))
    .list_transform(lambda s: struct_insert(s,
        trusted := s.valid AND NOT s.lost_total AND (s.constant OR s.doubt <= $SIX_DIGITS),
        lost_resid := NOT s.exact AND s.swept['doubts'][-1] > $SIX_DIGITS,
        least_sum := CASE WHEN s.constant THEN 'infinity'::DOUBLE WHEN s.exact THEN pow(s.resolution, 2)
            ELSE pow($UPDATE_ROUNDING, 2) * s.total END,
        lost := s.estimates.list_transform(lambda estimate, j:
            coalesce(_regstat_root(s.variances[j]) * s.slip > $SIX_DIGITS * abs(estimate), false))))
    .list_transform(lambda s: struct_insert(s,
        df_model := if(s.trusted, len(s.used), NULL),
        df_resid := if(s.trusted, s.n - 1 - len(s.used), NULL),
        ss_model := if(s.trusted, if(s.swept['explained'] <= s.least_sum, 0, s.swept['explained']), NULL),
        ss_resid := if(s.trusted AND NOT s.lost_resid, if(s.exact, 0, s.left_over), NULL)))
    .list_transform(lambda s: struct_insert(s,
        ss_total := if(s.valid AND NOT s.lost_total, if(s.constant, 0, s.total), NULL),
        mse := s.ss_resid / nullif(s.df_resid, 0),
        fit_status := CASE
            WHEN s.n = 0 THEN 'no_data'
            WHEN NOT s.valid THEN 'invalid_value'
            WHEN s.n = 1 THEN 'too_few_rows'
            WHEN s.constant THEN 'constant_response'
            WHEN s.ss_resid IS NULL OR list_bool_or(s.lost) THEN 'ill_conditioned'
            WHEN s.df_resid = 0 THEN 'no_resid_df'
            WHEN s.df_model < s.m - 1 THEN 'rank_deficient'
            WHEN s.exact THEN 'perfect_fit'
            ELSE 'ok' END))[1];
