"""The REST API. Users' and sessions' ids can be any text, so they go in the query string or the body, never a path."""
