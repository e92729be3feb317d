"""The rules that change a character: its vitals, levels, travel and death."""
