# Slopes, ratios and one-sided tests from emmeans, multcomp and car, with their simulated data.
# From the project's root: Rscript tests/data/make_effect_answers.R
suppressMessages({
  library(car); library(emmeans); library(multcomp); library(lmerTest); library(sandwich); library(jsonlite)
})
invisible(Sys.setlocale("LC_COLLATE", "C"))
emm_options(msg.interaction = FALSE, lmer.df = "satterthwaite")
set.seed(3)

data <- expand.grid(a = paste0("a", 1:4), b = c("u", "v"), s = paste0("s", 1:9))[-c(2, 7, 19, 40, 41, 66), ]
data$x <- round(runif(nrow(data), 1, 5), 2)
data$w <- round(runif(nrow(data), 0.5, 3), 1)
data$site <- paste0("p", as.integer(data$s) %% 3)
data$y <- with(data, round(10 + c(0, 0.3, -0.4, 1)[a] * x + rnorm(9)[s] + rnorm(nrow(data)), 2))

answers <- list()
answer <- function(.table, .formula, .options, ..., tolerance = 1e-8) {
  answers[[length(answers) + 1]] <<- list(table = .table, formula = .formula, options = .options,
    tolerance = tolerance, columns = lapply(list(...), function(values) I(unname(values))))
}
ordinary <- function(formula, ...) do.call(lm, list(as.formula(formula), data, ...))
exact <- lmerControl(optimizer = "bobyqa", optCtrl = list(rhoend = 1e-10))
cases <- list(
  list("y ~ a * x + b", ordinary("y ~ a * x + b"), NULL),
  list("y ~ a * (x + I(x^2)) + b * log(x)", ordinary("y ~ a * (x + I(x^2)) + b * log(x)"), NULL),
  list("y ~ a * x + b", ordinary("y ~ a * x + b", weights = data$w), list(weights = "w")),
  list("y ~ a * x + b", ordinary("y ~ a * x + b"), list(se = "hc3"), function(fit) vcovHC(fit, "HC3")),
  list("y ~ a * x + b + Error(s)", lmer(y ~ a * x + b + (1 | s), data, control = exact), NULL))

for (case in cases) {
  fit <- case[[2]]; given <- c(list(factor = "a"), case[[3]])
  robust <- if (length(case) > 3) list(vcov. = case[[4]](fit))
  # emtrends takes a finite difference, and lmerTest numerical derivatives.
  slopes <- do.call(emtrends, c(list(fit, "a", var = "x", delta.var = 1e-6, data = data), robust))
  found <- summary(slopes)
  answer("means", case[[1]], c(given, slope = "x"), mean = found$x.trend, std_error = found$SE, df = found$df,
         n = as.vector(table(data$a)), tolerance = 1e-4)
  found <- summary(pairs(slopes))
  answer("pairwise", case[[1]], c(given, slope = "x"), diff = -found$estimate, std_error = found$SE, tolerance = 1e-4)
  means <- do.call(emmeans, c(list(fit, "a", data = data), robust))
  for (side in c("less", "greater")) {
    found <- summary(contrast(means, "trt.vs.ctrl"), adjust = "holm", side = c(less = "<", greater = ">")[[side]])
    answer("pairwise", case[[1]], c(given, control = "a1", adjust = "holm", alternative = side), p_adj = found$p.value, tolerance = 1e-4)
  }
  found <- summary(contrast(means, list(c(-1, 0, 1, 0))), side = "<", infer = TRUE)
  answer("contrast", case[[1]], c(given, list(contrasts = list(gap = list(a3 = 1, a1 = -1)), alternative = "less")),
         p_value = found$p.value, conf_high = found$upper.CL, tolerance = 1e-4)
  # Fieller's limits are the ratios at which a2 - ratio * a1 has a p-value of 0.05, on the difference's df.
  estimates <- predict(means)[1:2]; covariance <- vcov(means)[1:2, 1:2]
  critical <- qt(0.975, summary(pairs(means))$df[1]); ratio <- estimates[2] / estimates[1]
  excess <- function(r) sum(c(-r, 1) * estimates)^2 - critical^2 * drop(c(-r, 1) %*% covariance %*% c(-r, 1))
  ends <- sapply(list(c(0, ratio), c(ratio, 9)), function(range) uniroot(excess, range, tol = 1e-12)$root)
  answer("pairwise", case[[1]], c(given, adjust = "none", relative = TRUE), ratio = ratio, ratio_low = ends[1], ratio_high = ends[2], tolerance = 1e-6)
}

for (response in c("log(y)", "log10(y)", "sqrt(y)", "log(y + 1)")) {
  formula <- paste(response, "~ a + b + x"); means <- emmeans(ordinary(formula), "a", type = "response")
  found <- summary(means)
  answer("means", formula, list(factor = "a"), response_mean = found$response, response_low = found$lower.CL, response_high = found$upper.CL)
  if (response %in% c("log(y)", "log10(y)")) {
    found <- confint(pairs(means))
    answer("pairwise", formula, list(factor = "a", relative = TRUE), ratio = 1 / found$ratio,
           ratio_low = 1 / found$upper.CL, ratio_high = 1 / found$lower.CL, tolerance = 1e-6)
  }
}

# multcomp integrates at random, so these are good to about 1e-7. That is no use for the last p, of 3e-6.
for (side in c("less", "greater")) {
  tests <- glht(ordinary("y ~ a"), mcp(a = "Dunnett"), alternative = side)
  p <- as.vector(summary(tests, adjusted(maxpts = 2e7, abseps = 1e-7))$test$pvalues)
  answer("pairwise", "y ~ a", list(factor = "a", control = "a1", alternative = side), p_adj = p[1:2], tolerance = 1e-4)
}
found <- summary(glht(ordinary("y ~ a + x"), "x >= 0.5"))$test
answer("test", "y ~ a + x", list(hypothesis = "x = 0.5", alternative = "less"), p_value = as.vector(found$pvalues))

for (terms in c("a * b + x", "x * w", "a * x")) {
  own <- attr(terms(as.formula(paste("~", terms))), "term.labels")
  found <- Anova(ordinary(paste0("y ~ site * (", terms, ")")))[paste0("site:", own), ]
  answer("homogeneity", paste("y ~", terms), list(by = "site", across = "site"), term = own, df = found$Df, f = found$`F value`)
}

write_json(list(data = as.list(data), tables = answers), "tests/data/effect_answers.json", digits = I(13), auto_unbox = TRUE, na = "null")
