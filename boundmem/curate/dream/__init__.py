"""A dream tidies the stores, promotes lasting instructions to rules, and learns from the person's messages.

A model or plain rules propose, and only a person's act applies. `run.py` is the way in.
"""
