# The values in test_against_rms.py. Run it on the `frame` of conftest.py, saved as CSV: Rscript rms_values.R frame.csv
suppressMessages(library(rms))
options(digits = 10)
all <- read.csv(commandArgs(TRUE)[1], stringsAsFactors = TRUE)
all$y <- all$label == "disseminated"
train <- all[all$split == "train", ]
external <- all[all$split == "external", ]
ranges <- datadist(train[c("age", "minADC", "enhancement")])
options(datadist = "ranges")
fit <- lrm(y ~ age + minADC + enhancement, train, eps = 1e-12)
print(rbind(coef(fit), sqrt(diag(vcov(fit)))))
drawn <- nomogram(fit, age = c(0, 10, 18), minADC = c(0.2, 0.5, 0.65), fun = plogis, fun.at = c(0.1, 0.5, 0.9))
print(lapply(drawn[1:3], `[[`, "points"))
print(drawn[[length(drawn)]]$x)
print(attr(drawn, "info")[c("sc", "Intercept")])
risk <- predict(fit, external, type = "fitted")
print(val.prob(risk, external$y, pl = FALSE)[c("Brier", "Intercept", "Slope")])
# val.prob rounds risks for its own AUC.
print(as.numeric(pROC::auc(external$y, risk)))
