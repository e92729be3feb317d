"""The rules that change a character: its vitals, levels, movement, use of objects, travel and death."""
