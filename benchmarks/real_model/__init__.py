"""The agent and the server against a real model server: `make real-model`."""
