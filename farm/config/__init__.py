"""The config file: its model, its checks and its secrets."""
