"""Turns of a client that keeps the conversation itself, and sends all of it with every call.

The history serves to recognise the conversation. What the store already has is read from the store, never from the
client, whose copy still holds what has been forgotten.
"""
