"""One module for each command or group of commands. Each has `register(app)`, and imports little until it runs."""
