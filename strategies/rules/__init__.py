"""Rules, which turn a forecast into weights."""
