"""Where to keep a sum of money: the plan, its backtest, and the weekly report."""
