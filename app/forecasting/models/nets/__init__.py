"""Neural networks on torch: one training loop, and one file per architecture."""
