"""The rules between players: chat, fellowships, allegiances and options."""
