"""The three kinds of number: rationals, rational functions of symbols, and floats with error bounds."""
