"""`review`: one list of what needs the person. Listing changes nothing; settling an item is one revision."""
