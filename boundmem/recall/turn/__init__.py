"""What is given beside one turn, unasked."""
