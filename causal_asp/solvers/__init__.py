"""The only code that talks to clingo and python-sat."""
