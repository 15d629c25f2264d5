"""Decoders for payloads, and readers for recordings."""
