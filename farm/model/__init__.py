"""Plain data that crosses layers. It imports only the standard library."""
