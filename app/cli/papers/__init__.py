"""Each paper's tables and figures, regenerated beside the results that it published."""
