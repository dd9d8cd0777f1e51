"""What the offline model knows of English."""
