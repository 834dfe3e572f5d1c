"""Sealing and unsealing the memory directory."""
