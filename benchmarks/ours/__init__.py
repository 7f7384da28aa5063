"""Curvecast's side of the jobs that `peers` do, each in a process of its own as theirs are."""
