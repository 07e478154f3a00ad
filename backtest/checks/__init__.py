"""Checks by rerunning: that nothing looks ahead, and that a plugin keeps the contract."""
