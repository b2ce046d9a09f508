"""The clingo programs that define the semantics and the queries."""
