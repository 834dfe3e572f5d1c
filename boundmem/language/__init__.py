"""Pure rules of English text: words, sentences, dates, names and comparing facts. No files, no clock."""
