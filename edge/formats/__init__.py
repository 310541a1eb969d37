"""What is stored or sent."""
