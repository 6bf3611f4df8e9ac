# R's answers for the simulated trial. From the project's root: Rscript tests/data/make_r_answers.R
suppressMessages({ library(emmeans); library(sandwich); library(lmtest); library(jsonlite) })
invisible(Sys.setlocale("LC_COLLATE", "C"))
emm_options(msg.interaction = FALSE, msg.nesting = FALSE)
trial <- read.csv("examples/data/trial.csv", stringsAsFactors = TRUE)
south <- subset(trial, site == "south")
holed <- subset(south, !(variety == "Cora" & dose == "low"))

compared <- function(formula, data, weighted = FALSE, within = NULL) {
  fit <- do.call(lm, list(as.formula(formula), data, weights = if (weighted) data$area))
  means <- emmeans(fit, "variety", by = within, data = data)
  m <- summary(means)
  # pairs() takes the later level from the earlier; Tukey's convention is the reverse.
  p <- summary(pairs(means), infer = TRUE)
  list(formula = formula, holed = nrow(data) < nrow(south), weights = if (weighted) "area", within = within,
       mean = m$emmean, std_error = m$SE, conf_low = m$lower.CL, conf_high = m$upper.CL,
       diff = -p$estimate, diff_low = -p$upper.CL, p_adj = p$p.value)
}

inferred <- function(weighted) {
  fit <- do.call(lm, list(yield ~ variety + rain, south, weights = if (weighted) south$area))
  clustered <- coeftest(fit, vcov = vcovCL(fit, cluster = south$block))
  new <- data.frame(variety = c("Alba", "Cora"), rain = c(300, 555), area = c(1, 3))
  list(weights = if (weighted) "area", std_error = clustered[, 2], p_value = clustered[, 4],
       confidence = predict(fit, new, interval = "confidence", level = 0.9),
       prediction = predict(fit, new, interval = "prediction", level = 0.9,
                            weights = if (weighted) new$area else 1))
}

p <- c(0.01, 0.04, NA, 0.03, 0.04, 0.5, 0.002)
answers <- list(
  means = list(
    compared("yield ~ variety * dose", south),
    compared("yield ~ variety * dose + rain", south, within = "dose"),
    compared("yield ~ variety * log(rain) + dose", south),
    compared("yield ~ variety + rain + I(rain^2) + rain:block", south, weighted = TRUE),
    compared("yield ~ variety + dose", holed),
    compared("yield ~ variety * dose", holed)),
  inference = list(inferred(FALSE), inferred(TRUE)),
  durbin_watson_p = dwtest(yield ~ variety + rain, data = south, exact = FALSE, alternative = "two.sided")$p.value,
  p_adjust = list(p = p, bh = p.adjust(p, "BH"), holm = p.adjust(p, "holm"), bonferroni = p.adjust(p, "bonferroni")))
write_json(answers, "tests/data/r_answers.json", digits = I(15), auto_unbox = TRUE, null = "null", na = "null")
