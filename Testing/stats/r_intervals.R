# Writes r_intervals.json: intervals for the data of r_values.json, and sample sizes. Run here: Rscript r_intervals.R
suppressMessages({ library(pROC); library(auRoc); library(pmsampsize); library(jsonlite) })

intervals <- function(cohort) {
  y <- unlist(cohort$y); a <- unlist(cohort$a); b <- unlist(cohort$b)
  curve <- function(score) roc(y, score, levels = 0:1, direction = "<")
  wald <- function(formula, term) unname(confint.default(glm(formula, binomial, epsilon = 1e-14))[term, ])
  errors <- (a - y)^2
  list(
    newcombe = unname(auc.nonpara.mw(a[y == 1], a[y == 0], method = "newcombe")),
    delong_variance = var(curve(a), method = "delong"),
    difference = as.numeric(roc.test(curve(a), curve(b), method = "delong")$conf.int),
    slope = wald(y ~ qlogis(a), 2),
    in_the_large = wald(y ~ offset(qlogis(a)), 1),
    brier = unname(confint.default(lm(errors ~ 1))[1, ])
  )
}
size <- function(parameters, prevalence, r2) {
  found <- pmsampsize(type = "b", csrsquared = r2, parameters = parameters, prevalence = prevalence)
  list(parameters = parameters, prevalence = prevalence, r2 = r2, patients = unname(found$results_table[1:3, 1]))
}
from_auc <- function(auc, prevalence) {
  found <- pmsampsize(type = "b", cstatistic = auc, parameters = 10, prevalence = prevalence)
  list(auc = auc, prevalence = prevalence, r2 = found$rsquared)
}
values <- list(
  versions = c("auRoc 0.2-1", "pmsampsize 1.1.3", paste("pROC", packageVersion("pROC"))),
  binary = lapply(read_json("r_values.json")$binary, intervals),
  sizes = list(size(24, 0.174, 0.288), size(9, 0.35, 0.1), size(30, 0.5, 0.45)),
  from_auc = list(from_auc(0.89, 0.174), from_auc(0.75, 0.5))
)
writeLines(toJSON(values, digits = 12, auto_unbox = TRUE), "r_intervals.json")
