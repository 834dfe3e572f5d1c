"""Search by meaning, with local models. All but `modes` need the `semantic` extra."""
