"""Where to put money, and what that would have earned."""
