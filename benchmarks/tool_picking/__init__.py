"""How often the right tool is among those shown."""
