"""What a pool pays besides its virtual price: rewards, and the yield inside its coins."""
