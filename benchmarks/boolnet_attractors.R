# Prints the seconds that BoolNet's SAT search takes, then each attractor's length. Loading is left out.
suppressMessages(library(BoolNet))
network <- loadNetwork(commandArgs(TRUE)[1], symbolic = TRUE)
search <- function() getAttractors(network, type = "synchronous", method = "sat.exhaustive")
seconds <- Inf
for (attempt in 1:3) {
  started <- Sys.time()
  found <- search()
  seconds <- min(seconds, as.numeric(Sys.time() - started, units = "secs"))
  if (seconds > 0.2) break
}
cat(seconds, sapply(found$attractors, nrow))
