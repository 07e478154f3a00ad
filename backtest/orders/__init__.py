"""The routine of a month: from the data and an account to dated orders, kept in a journal."""
