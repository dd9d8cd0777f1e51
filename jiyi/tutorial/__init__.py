"""What stands behind agent_with_memory.py and verify_memory.py. Import from those two, not from here."""
