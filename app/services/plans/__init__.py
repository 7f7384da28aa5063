"""Where to keep a sum of money: the plan, its replay, and the weekly report."""
