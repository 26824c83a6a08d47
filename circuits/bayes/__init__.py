"""The nonlinear circuit that comes nearer to exact Bayes than any linear filter."""
