"""chat_history.json and user_profile.json: the tutorial's two files, kept in step with the store."""
