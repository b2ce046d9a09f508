# Seconds for BoolNet's best-fit reconstruction. Arguments: a table of pairs, and the bound on regulators.
suppressMessages(library(BoolNet))
arguments <- commandArgs(trailingOnly = TRUE)
pairs <- as.matrix(read.csv(arguments[1]))
n <- ncol(pairs) / 2
series <- lapply(seq_len(nrow(pairs)), function(row) matrix(pairs[row, ], nrow = n, dimnames = list(paste0("g", 1:n))))
cat(system.time(reconstructNetwork(series, method = "bestfit", maxK = as.integer(arguments[2])))[["elapsed"]])
