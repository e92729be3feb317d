"""Decides who logs in, when, and with which character."""
