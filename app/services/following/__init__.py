"""Following every Curve pool that meets a rule, and finding pools in Curve's live list."""
