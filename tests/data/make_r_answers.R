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
trial$plot <- seq_len(nrow(trial)) %% 11
sets <- list(trial = trial, south = subset(trial, site == "south"))
sets$holed <- subset(sets$south, !(variety == "Cora" & dose == "low"))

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
  if (is.null(options$cluster)) {
    robust <- !is.null(options$se)
    return(list(v = if (robust) vcovHC(fit, toupper(options$se)) else vcov(fit), df = fit$df.residual))
  }
  clusters <- sets[[case$data]][options$cluster]
  list(v = vcovCL(fit, cluster = clusters), df = min(lengths(lapply(clusters, unique))) - 1)
}
kinds <- list(none, list(se = "hc1"), list(se = "hc3"), list(cluster = "plot"))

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

for (case in list(model("yield ~ variety + rain"), model("steep ~ dose + I(rain^9)", "trial"))) {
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

for (case in list(model("yield ~ variety"), model("steep ~ variety", "trial"))) {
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

p <- c(0.01, 0.04, NA, 0.03, 0.04, 0.5, 0.002)
adjusted <- list(p = p, bh = p.adjust(p, "BH"), holm = p.adjust(p, "holm"), bonferroni = p.adjust(p, "bonferroni"))
write_json(list(tables = answers, p_adjust = adjusted), "tests/data/r_answers.json",
           digits = I(15), auto_unbox = TRUE, null = "null", na = "null")
