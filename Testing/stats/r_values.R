# Writes r_values.json: data with ties, and what R makes of them. Run here: Rscript r_values.R
suppressMessages({ library(pROC); library(rms); library(psych); library(jsonlite) })
set.seed(1)

# The textbook statistic on R's own quantile groups, as ResourceSelection::hoslem.test forms them.
hosmer_lemeshow <- function(y, p) {
  group <- droplevels(cut(p, unique(quantile(p, seq(0, 1, 1 / 10))), include.lowest = TRUE))
  observed <- xtabs(cbind(1 - y, y) ~ group)
  expected <- xtabs(cbind(1 - p, p) ~ group)
  statistic <- sum((observed - expected)^2 / expected)
  list(statistic = statistic, groups = nlevels(group), p = pchisq(statistic, nlevels(group) - 2, lower.tail = FALSE))
}

binary <- function(n, digits) {
  y <- rbinom(n, 1, 0.4)
  risk <- function(strength) pmin(pmax(round(plogis(strength * (y - 0.5) + rnorm(n)), digits), 0.02), 0.97)
  a <- risk(1.4); b <- risk(0.7); age <- round(rnorm(n, 8 - y, 3))
  curve <- function(score) roc(y, score, levels = 0:1, direction = "<")
  rates <- c("threshold", "sensitivity", "specificity", "ppv", "npv", "accuracy")
  checked <- val.prob(a, y, pl = FALSE)
  fit <- lrm(y ~ a + age, eps = 1e-12)
  list(
    y = y, a = a, b = b, age = age,
    auc = as.numeric(auc(curve(a))), auc_ci = as.numeric(ci.auc(curve(a), method = "delong"))[c(1, 3)],
    delong_p = roc.test(curve(a), curve(b), method = "delong")$p.value,
    sensitivities = curve(a)$sensitivities, specificities = curve(a)$specificities,
    youden = data.frame(coords(curve(a), "best", ret = rates, transpose = FALSE), row.names = NULL),
    brier = checked[["Brier"]], intercept = checked[["Intercept"]], slope = checked[["Slope"]],
    hosmer_lemeshow = hosmer_lemeshow(y, a),
    coefficients = unname(coef(fit)), errors = unname(sqrt(diag(vcov(fit))))
  )
}

classes <- sample(0:3, 40, replace = TRUE)
votes <- matrix(sample(1:4, 160, replace = TRUE), 40, dimnames = list(NULL, 0:3)) + 2 * outer(classes, 0:3, "==")
probabilities <- votes / rowSums(votes)
readings <- lapply(1:3, function(noise) round(rnorm(12, sd = 3) + matrix(rnorm(36, rep(0:2, each = 12), noise), 12)))
groups <- lapply(1:3, function(g) round(rnorm(6 + 4 * g, g, g)))
x <- round(matrix(rnorm(60), 20) + rnorm(20), 1)
x[c(3, 25, 26)] <- NA
differences <- round(rnorm(15, 0.02, 0.03), 2)
tables <- list(
  rbind(c(26, 15), c(12, 7)), rbind(c(34, 20), c(4, 2)), rbind(c(33, 17), c(1, 1), c(4, 4)),
  rbind(c(20, 11, 9), c(8, 15, 17)), rbind(c(50, 18, 32), c(2, 5, 1), c(8, 1, 7)), rbind(c(3, 1), c(1, 3)),
  rbind(c(9, 12, 8), c(6, 4, 4), c(9, 9, 9), c(10, 8, 7))
)
counts <- function(table) {
  chi <- suppressWarnings(chisq.test(table))
  exact <- min(chi$expected) < 5
  list(table = table, test = if (exact) "Fisher" else "Chi-squared", p = if (exact) fisher.test(table)$p.value else chi$p.value)
}
# Nadeau and Bengio's correction only rescales the ordinary t statistic.
corrected_t <- t.test(differences)$statistic[[1]] * sqrt((1 / 15) / (1 / 15 + 1 / 4))

values <- list(
  versions = c(R.version.string, sapply(c("pROC", "rms", "psych"), function(p) paste(p, packageVersion(p)), USE.NAMES = FALSE)),
  binary = list(binary(91, 2), binary(60, 1), binary(24, 1)),
  multiclass = list(y = classes, votes = unname(votes), auc = as.numeric(multiclass.roc(factor(classes), probabilities, direction = ">")$auc)),
  icc = list(readings = readings, values = sapply(readings, function(r) ICC(r, lmer = FALSE)$results$ICC[2])),
  means = list(
    groups = groups, welch = t.test(groups[[1]], groups[[2]])$p.value,
    anova = anova(lm(unlist(groups) ~ factor(rep(1:3, lengths(groups)))))[1, "Pr(>F)"]
  ),
  counts = lapply(tables, counts),
  pearson = list(x = x, r = cor(x, use = "pairwise"), p = corr.test(x, adjust = "none", ci = FALSE)$p),
  wilson = as.numeric(prop.test(4, 11, correct = FALSE)$conf.int),
  corrected_t = list(differences = differences, p = 2 * pt(-abs(corrected_t), 14))
)
writeLines(toJSON(values, digits = 12, auto_unbox = TRUE, na = "null"), "r_values.json")
