"""Speed, accuracy and resilience measurements. They are not part of the installed package."""
