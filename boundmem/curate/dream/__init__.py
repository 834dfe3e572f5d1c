"""A dream tidies the stores, promotes lasting instructions to rules, and learns from the person's messages.

A model or plain rules propose, and only the person can apply the plan. `run.py` is the entry point.
"""
