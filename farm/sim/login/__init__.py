"""The rules from a login request to a logoff."""
