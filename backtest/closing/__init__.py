"""One strategy on every closing day of the month."""
