"""What is remembered about each user, and which part of it goes into a prompt."""
