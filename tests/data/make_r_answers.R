# R's answers for every table, on our own simulated data.
# From the project's root: Rscript tests/data/make_r_answers.R
suppressMessages({
  library(car); library(emmeans); library(sandwich); library(lmtest); library(jsonlite)
})
invisible(Sys.setlocale("LC_COLLATE", "C"))
emm_options(msg.interaction = FALSE, msg.nesting = FALSE)

# tests/helpers.py derives the same sets.
trial <- read.csv("examples/data/trial.csv", stringsAsFactors = TRUE)
trial$steep <- trial$yield + trial$rain / 20 + 3 * as.integer(trial$variety)  # for tiny p-values
trial$wild <- trial$yield * 4^as.integer(trial$variety)
trial$drift <- trial$yield + seq_len(nrow(trial)) / 10
trial$plot <- seq_len(nrow(trial)) %% 11
sets <- list(trial = trial, south = subset(trial, site == "south"))
sets$holed <- subset(sets$south, !(variety == "Cora" & dose == "low"))
sets$gappy <- subset(trial, !(site == "east" & variety == levels(variety)[1]) & (site != "west" | variety == "Cora"))

answers <- list()
answer <- function(table, case, options, ...) {
  if (!is.null(case$weights)) options$weights <- case$weights
  answers[[length(answers) + 1]] <<- list(
    table = table, data = case$data, formula = case$formula, options = options,
    columns = lapply(list(...), function(values) I(unname(values))))
}
none <- setNames(list(), character())
model <- function(formula, data = "south", weights = NULL) {
  list(formula = formula, data = data, weights = weights)
}
fitted_model <- function(case, formula = case$formula, ...) {
  data <- sets[[case$data]]
  formula <- as.formula(gsub("C(", "factor(", formula, fixed = TRUE))
  do.call(lm, list(formula, data, weights = if (!is.null(case$weights)) data[[case$weights]], ...))
}
# A covariance and its degrees of freedom.
errors_of <- function(fit, case, options) {
  if (identical(options$se, "hac")) {
    lags <- if (is.null(options$lags)) floor(4 * (nobs(fit) / 100)^(2 / 9)) else options$lags
    along <- if (!is.null(options$order_by)) sets[[case$data]][[options$order_by]]
    v <- NeweyWest(fit, lag = lags, order.by = along, prewhite = FALSE, adjust = TRUE)
    return(list(v = v, df = fit$df.residual))
  }
  if (is.null(options$cluster)) {
    robust <- !is.null(options$se)
    return(list(v = if (robust) vcovHC(fit, toupper(options$se)) else vcov(fit), df = fit$df.residual))
  }
  clusters <- sets[[case$data]][options$cluster]
  list(v = vcovCL(fit, cluster = clusters), df = min(lengths(lapply(clusters, unique))) - 1)
}
kinds <- list(none, list(se = "hc1"), list(se = "hc3"), list(cluster = "plot"),
              list(se = "hac"), list(se = "hac", lags = 5, order_by = "rain"))

for (case in list(model("steep ~ variety * dose + rain", "trial"),
                  model("yield ~ variety * dose + rain", "trial", "area"))) {
  fit <- fitted_model(case); s <- summary(fit); f <- s$fstatistic
  p <- pf(f[1], f[2], f[3], lower.tail = FALSE)
  answer("summary", case, none, r2 = s$r.squared, adj_r2 = s$adj.r.squared, sigma = s$sigma, f = f[1],
         p_value = p, log_lik = as.numeric(logLik(fit)), aic = AIC(fit), bic = BIC(fit))
  total <- deviance(fitted_model(case, sub("~.*", "~ 1", case$formula)))
  answer("anova_table", case, none, ss = c(total - deviance(fit), deviance(fit), total),
         df = c(f[2], f[3], f[2] + f[3]), p_value = c(p, NA, NA))
  summed <- fitted_model(case, contrasts = list(variety = "contr.sum", dose = "contr.sum"))
  sums <- list(anova(fit), Anova(fit), Anova(summed, type = 3)[-1, ])
  for (type in 1:3) {
    answer("anova", case, list(ss_type = type), ss = sums[[type]]$`Sum Sq`, df = sums[[type]]$Df,
           f = sums[[type]]$`F value`, p_value = sums[[type]]$`Pr(>F)`)
  }
  for (options in c(kinds, list(list(cluster = c("plot", "site"))))) {
    e <- errors_of(fit, case, options); tested <- coeftest(fit, vcov = e$v, df = e$df)
    answer("coefficients", case, options, estimate = tested[, 1], std_error = tested[, 2],
           p_value = tested[, 4], conf_low = confint(tested)[, 1])
    negative <- diag(e$v) < 0  # two ways of clustering can give such a variance
    e$v[negative, ] <- e$v[, negative] <- NA
    answer("vcov", case, options, covariance = as.vector(e$v))
  }
  for (options in kinds[-1]) for (type in 2:3) {
    coded <- if (type == 3) summed else fit
    e <- errors_of(coded, case, options)
    wald <- tail(suppressMessages(Anova(coded, type = type, vcov. = e$v)), 5)
    answer("anova", case, c(options, ss_type = type), f = wald$F,
           p_value = pf(wald$F, wald$Df, e$df, lower.tail = FALSE))
  }
  alone <- lapply(c("variety", "dose", "rain"), function(term) {
    fitted_model(case, sub("~.*", paste("~", term), case$formula))
  })
  answer("marginal", case, none, ss_resid = sapply(alone, deviance), ss_joint = Anova(fit)$`Sum Sq`[1:3],
         p_value = sapply(alone, function(one) anova(one)$`Pr(>F)`[1]),
         slope = c(NA, NA, coef(alone[[3]])[2]))
}

for (case in list(model("yield ~ variety + rain"), model("yield ~ variety + rain", weights = "area"))) {
  fit <- fitted_model(case)
  answer("augment", case, none, fitted = fitted(fit), leverage = hatvalues(fit), std_resid = rstandard(fit),
         student_resid = rstudent(fit), cooks_d = cooks.distance(fit))
  for (interval in c("confidence", "prediction")) {
    p <- predict(fit, sets$south, interval = interval, level = 0.9,
                 weights = if (is.null(case$weights)) 1 else sets$south$area)
    answer("predict", case, list(interval = interval, level = 0.9), fitted = p[, 1], low = p[, 2], high = p[, 3])
  }
}

for (case in list(model("yield ~ variety + rain"), model("steep ~ dose + I(rain^9)", "trial"),
                  model("drift ~ dose + rain", "trial"))) {
  fit <- fitted_model(case); e <- resid(fit)
  reset <- resettest(fit); dw <- dwtest(fit, exact = FALSE, alternative = "two.sided")
  moment <- function(k) mean(e^k) / mean(e^2)^(k / 2)
  answer("diagnostics", case, none, reset_f = reset$statistic, reset_p = reset$p.value,
         shapiro_w = shapiro.test(e)$statistic, shapiro_p = shapiro.test(e)$p.value,
         durbin_watson = dw$statistic, durbin_watson_p = dw$p.value,
         breusch_pagan = bptest(fit)$statistic, breusch_pagan_p = bptest(fit)$p.value,
         press = sum(rstandard(fit, type = "predictive")^2), max_cooks_d = max(cooks.distance(fit)),
         outlier_p = min(1, length(e) * outlierTest(fit)$p[1]), skewness = moment(3), kurtosis = moment(4) - 3,
         outlier_share = max(rstandard(fit)^2) / fit$df.residual)
}

for (case in list(model("yield ~ variety"), model("steep ~ variety", "trial"), model("wild ~ variety", "trial"))) {
  formula <- as.formula(case$formula); data <- sets[[case$data]]
  tests <- list(oneway.test(formula, data, var.equal = TRUE), oneway.test(formula, data), bartlett.test(formula, data))
  levene <- leveneTest(formula, data)
  answer("oneway", case, none, statistic = c(sapply(tests, `[[`, "statistic"), levene$`F value`[1]),
         p_value = c(sapply(tests, `[[`, "p.value"), levene$`Pr(>F)`[1]))
}

compared <- function(case, options = none) {
  fit <- fitted_model(case); e <- errors_of(fit, case, options)
  known <- !is.na(coef(fit))
  v <- if (nrow(e$v) > sum(known)) e$v[known, known] else e$v
  means <- emmeans(fit, "variety", by = options$within, data = sets[[case$data]], vcov. = v, df = e$df)
  m <- summary(means); p <- summary(pairs(means), infer = TRUE, df = e$df)
  options$factor <- "variety"
  answer("means", case, options, mean = m$emmean, std_error = m$SE, conf_low = m$lower.CL)
  # pairs() takes the later level from the earlier; Tukey's convention is the reverse.
  answer("pairwise", case, options, diff = -p$estimate, conf_low = -p$upper.CL, p_adj = p$p.value)
}
compared(model("yield ~ variety * dose"))
compared(model("yield ~ variety * dose + rain"), list(within = "dose"))
compared(model("yield ~ variety * log(rain) + dose"))
compared(model("yield ~ variety + rain + I(rain^2) + rain:block", weights = "area"))
compared(model("yield ~ variety + dose", "holed"))
compared(model("yield ~ variety * dose", "holed"))
compared(model("yield ~ variety + C(block) + I(block^2):rain"))
for (options in kinds[-1]) compared(model("yield ~ variety * dose + rain", weights = "area"), options)

right_side <- function(case, terms) {
  constant <- if (grepl("- 1", case$formula)) "0" else "1"
  fitted_model(case, paste(sub("~.*", "~", case$formula), paste(c(constant, terms), collapse = " + ")))
}
orders <- function(left, done = character()) {  # all that keep margins first
  if (!length(left)) return(list(done))
  inside <- function(a, b) a != b && all(strsplit(a, ":")[[1]] %in% strsplit(b, ":")[[1]])
  ready <- Filter(function(term) !any(sapply(left, inside, term)), left)
  do.call(c, lapply(ready, function(term) orders(setdiff(left, term), c(done, term))))
}
for (case in list(model("yield ~ variety * dose + rain + area", "trial", "area"),
                  model("yield ~ variety * dose + rain", "holed"),
                  model("yield ~ variety + dose + rain - 1"),
                  model("yield ~ rain + block + I(rain + block) + variety:rain"))) {
  fit <- fitted_model(case); labels <- attr(terms(fit), "term.labels")
  ss <- rowMeans(sapply(orders(labels), function(order) {
    left <- sapply(0:length(order), function(k) deviance(right_side(case, head(order, k))))
    -diff(left)[match(labels, order)]
  }))
  answer("importance", case, none, ss = ss, share = ss / sum(ss), r2 = ss / deviance(right_side(case, NULL)))
  for (kept in list(labels[2], labels[c(3, 2)])) {
    small <- right_side(case, kept); a <- anova(small, fit)
    answer("compare", case, list(reduced = paste(kept, collapse = " + ")), df = a$Df[2], ss = a$`Sum of Sq`[2],
           f = a$F[2], p_value = a$`Pr(>F)`[2], r2_reduced = summary(small)$r.squared,
           partial_r2 = 1 - deviance(fit) / deviance(small))
  }
}

for (case in list(model("yield ~ variety * dose + rain", "trial", "area"), model("yield ~ variety * dose + rain", "holed"))) {
  fit <- fitted_model(case); b <- na.omit(coef(fit))
  for (options in if (case$data == "holed") list(none) else kinds) {
    e <- errors_of(fit, case, options); v <- e$v[names(b), names(b)]
    f <- sapply(list("2 * rain - doselow = 0.5", c("varietyCora = doselow", "rain = 0.01")), function(h) {
      linearHypothesis(fit, h, vcov. = v, singular.ok = TRUE)$F[2]
    })
    l <- 2 * (names(b) == "rain") - (names(b) == "doselow")
    options$hypothesis <- c("2 * rain = dose[low] + 1/2", "variety[Cora] = dose[low]; rain = 0.01")
    answer("test", case, options, estimate = c(sum(l * b), NA), std_error = c(sqrt(l %*% v %*% l), NA),
           f = f, df1 = 1:2, p_value = pf(f, 1:2, e$df, lower.tail = FALSE))
  }
}

for (case in list(model("yield ~ variety + block", "trial", "area"), model("yield ~ dose + log(block)", "holed"))) {
  cells <- paste(all.vars(as.formula(case$formula))[-1], collapse = ", ")
  a <- anova(fitted_model(case), right_side(case, paste0("interaction(", cells, ")")))
  answer("lack_of_fit", case, none, ss = c(a$`Sum of Sq`[2], a$RSS[2]), df = c(a$Df[2], a$Res.Df[2]),
         p_value = c(a$`Pr(>F)`[2], NA))
}

for (case in list(model("yield ~ rain", "trial"), model("yield ~ variety * dose + rain", "trial", "area"),
                  model("yield ~ variety + rain + I(2 * rain)", "gappy"))) {
  right <- sub(".*~", "", case$formula); data <- sets[[case$data]]
  fits <- lapply(c(right, paste(right, "+ site"), paste0("(", right, ") * site")), right_side, case = case)
  a <- do.call(anova, fits); chow <- anova(fits[[1]], fits[[3]]); options <- list(by = "site", across = "site")
  answer("homogeneity", case, options, ss = c(a$`Sum of Sq`[2:3], chow$`Sum of Sq`[2], a$RSS[3]),
         df = c(a$Df[2:3], chow$Df[2], a$Res.Df[3]), p_value = c(a$`Pr(>F)`[2:3], chow$`Pr(>F)`[2], NA))
  data$w <- if (is.null(case$weights)) 1 else data$area
  sums <- sapply(split(data, data$site), function(own) {
    rest <- lm(as.formula(case$formula), data[data$site != own$site[1], ], weights = w)
    errors <- cbind(own$yield - suppressWarnings(predict(rest, own)), own$yield - weighted.mean(data$yield, data$w), 1)
    colSums(own$w * errors^2)
  })
  answer("cross_validate", case, options, ss_resid = sums[1, ], r2 = 1 - sums[1, ] / sums[2, ], rmse = sqrt(sums[1, ] / sums[3, ]))
}

p <- c(0.01, 0.04, NA, 0.03, 0.04, 0.5, 0.002)
adjusted <- list(p = p, bh = p.adjust(p, "BH"), holm = p.adjust(p, "holm"), bonferroni = p.adjust(p, "bonferroni"))
write_json(list(tables = answers, p_adjust = adjusted), "tests/data/r_answers.json",
           digits = I(15), auto_unbox = TRUE, null = "null", na = "null")
