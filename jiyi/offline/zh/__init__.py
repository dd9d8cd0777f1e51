"""What the offline model knows of Chinese. Text is simplified before it meets these tables."""
